//! NumPy's .npy format.

use std::io::{Read, Seek};

use anyhow::{Result, anyhow, bail, ensure};

use super::SampleType;
use super::variable::{Content, Variable};
use crate::input::source::ByteSource;

pub(super) fn read_variables(mut source: ByteSource) -> Result<Vec<Variable>> {
    // npyz allocates the declared header length without a check.
    let prefix = source.read_prefix(12)?;
    ensure!(prefix.len() == 12, "the header is truncated");
    ensure!(prefix[6] == 1 || prefix[10..] == [0, 0], "the header declares a length of over 64 kB");
    let header = npyz::NpyHeader::from_reader(&mut source).map_err(|_| anyhow!("the header is corrupt"))?;
    let npyz::DType::Plain(dtype) = header.dtype() else {
        bail!("the array has a structured dtype, expected plain numbers")
    };
    let type_code = if dtype.type_char() == npyz::TypeChar::Bool { "u" } else { dtype.type_char().to_str() };
    let type_name = format!("{type_code}{}", dtype.size_field().saturating_mul(8));
    let sample_type = SampleType::from_name(&type_name, dtype.endianness() == npyz::Endianness::Big)?;
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    let declared_size =
        shape.iter().fold(sample_type.size, |size, &extent| size.saturating_mul(extent)) as u64;
    let available_size = source.size().saturating_sub(source.stream_position()?);
    ensure!(
        declared_size <= available_size,
        "the header declares {declared_size} bytes of samples, but {available_size} remain"
    );
    let open = move || Ok(sample_type.stream(Box::new(source.clone().take(declared_size))));
    let variable = Variable::new(String::new(), shape, Content::Numbers(Box::new(open)));
    Ok(vec![Variable { is_column_major: header.order() == npyz::Order::Fortran, ..variable }])
}
