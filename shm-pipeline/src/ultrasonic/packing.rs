//! Compact storage of samples.
//!
//! The stored form is Base64 of a tag byte and then either (tag 0) little-endian `f64` values, or (tag 1) blocks of
//! up to 64 samples. A block holds its median `m` and its furthest sample `e` as `f64`, then a 9-bit code `c` per
//! sample, least significant bit first. The sample is `m (1 - t) + e t`, with `t = (c / 255 - 1)^3`.

const BLOCK_LENGTH: usize = 64;
const CODE_BITS: usize = 9;
const MEDIAN_CODE: f64 = 255.0;

/// Samples that are stored exactly: in 1.84 characters each after [`Samples::quantise`], and otherwise in 10.7.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "String", try_from = "String")
)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// Rounds finite `samples` to the packed form. The RMS error is 0.3% at a peak, and the cubic companding keeps
    /// the quiet samples beside a strong pulse nearly as precise.
    pub fn quantise(samples: &[f64]) -> Self {
        Self(unpack(&pack(samples)).expect("packed blocks are whole"))
    }
}

fn pack(samples: &[f64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for block in samples.chunks(BLOCK_LENGTH) {
        let median = *block.to_vec().select_nth_unstable_by(block.len() / 2, f64::total_cmp).1;
        let (low, high) = super::numeric::find_range(block);
        let extreme = if high.midpoint(-median) >= median.midpoint(-low) { high } else { low };
        bytes.extend([median.to_le_bytes(), extreme.to_le_bytes()].as_flattened());
        let start = bytes.len();
        bytes.resize(start + (CODE_BITS * block.len()).div_ceil(8), 0);
        for (index, sample) in block.iter().enumerate() {
            // Code 0 is not used, so that packing the unpacked samples finds the same extreme.
            let root = (sample.midpoint(-median) / extreme.midpoint(-median)).cbrt();
            let code = if root.is_nan() {
                MEDIAN_CODE
            } else {
                (MEDIAN_CODE * (1.0 + root)).round().clamp(1.0, 2.0 * MEDIAN_CODE)
            };
            let (offset, bits) =
                (start + index * CODE_BITS / 8, ((code as u16) << (index * CODE_BITS % 8)).to_le_bytes());
            bytes[offset] |= bits[0];
            bytes[offset + 1] |= bits[1];
        }
    }
    bytes
}

fn unpack(bytes: &[u8]) -> Option<Vec<f64>> {
    let mut samples = Vec::new();
    for block in bytes.chunks(16 + BLOCK_LENGTH * CODE_BITS / 8) {
        let (median, block) = block.split_first_chunk()?;
        let (extreme, codes) = block.split_first_chunk()?;
        let (median, extreme) = (f64::from_le_bytes(*median), f64::from_le_bytes(*extreme));
        samples.extend((0..8 * codes.len() / CODE_BITS).map(|index| {
            let offset = index * CODE_BITS / 8;
            let bits = u16::from_le_bytes([codes[offset], codes[offset + 1]]) >> (index * CODE_BITS % 8);
            let root = f64::from(bits % (1 << CODE_BITS)) / MEDIAN_CODE - 1.0;
            let fraction = root * root * root;
            median * (1.0 - fraction) + extreme * fraction
        }));
    }
    Some(samples)
}

#[cfg(feature = "serde")]
impl From<Samples> for String {
    fn from(Samples(samples): Samples) -> Self {
        let packed = pack(&samples);
        let bytes: Vec<u8> = if unpack(&packed).is_some_and(|unpacked| unpacked == samples) {
            [1].into_iter().chain(packed).collect()
        } else {
            [0].into_iter().chain(samples.iter().flat_map(|sample| sample.to_le_bytes())).collect()
        };
        base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)
    }
}

#[cfg(feature = "serde")]
impl TryFrom<String> for Samples {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text).unwrap_or_default();
        let samples = match bytes.split_first() {
            Some((0, raw)) if raw.len().is_multiple_of(8) => {
                Some(raw.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
            }
            Some((1, packed)) => unpack(packed),
            _ => None,
        };
        samples.map(Self).ok_or("a record's samples are not valid Base64 of a known encoding")
    }
}
