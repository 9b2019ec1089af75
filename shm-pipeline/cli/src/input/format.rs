//! File format detection.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::inputs::is_regular_file;
use super::source::decompress_stream;

/// A file's format, detected from its magic bytes. Extensions are unreliable: many `.xls` files are text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Delimited text or raw samples; also any input from a pipe.
    Text,
    /// An Excel or OpenDocument workbook.
    Workbook,
    /// A file of named arrays.
    Arrays(ArrayFormat),
    /// A PLY point cloud.
    Ply,
    /// A LAS or LAZ point cloud.
    Las,
    /// An STL mesh.
    Stl,
    /// A PNG or TIFF mask.
    Image,
}

/// A binary format that stores arrays of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayFormat {
    /// A NumPy array.
    Npy,
    /// A WAV or RF64 recording.
    Wav,
    /// A MATLAB file of version 4.
    Mat4,
    /// A MATLAB file of version 5 to 7.
    Mat5,
    /// A MATLAB file of version 7.3, which is HDF5 with MATLAB's conventions.
    Mat73,
    /// An HDF5 file.
    Hdf5,
    /// A National Instruments TDMS file.
    Tdms,
}

const SIGNATURES: [(&[u8], Format); 17] = [
    (b"PK\x03\x04", Format::Workbook),
    (b"\xd0\xcf\x11\xe0", Format::Workbook),
    (b"\x93NUMPY", Format::Arrays(ArrayFormat::Npy)),
    (b"RIFF", Format::Arrays(ArrayFormat::Wav)),
    (b"RF64", Format::Arrays(ArrayFormat::Wav)),
    (b"MATLAB 5.0", Format::Arrays(ArrayFormat::Mat5)),
    (b"MATLAB 7.", Format::Arrays(ArrayFormat::Mat73)),
    (b"\x89HDF", Format::Arrays(ArrayFormat::Hdf5)),
    (b"TDSm", Format::Arrays(ArrayFormat::Tdms)),
    (b"ply\n", Format::Ply),
    (b"ply\r", Format::Ply),
    (b"LASF", Format::Las),
    (b"\x89PNG", Format::Image),
    (b"II*\0", Format::Image),
    (b"MM\0*", Format::Image),
    (b"II+\0", Format::Image),
    (b"MM\0+", Format::Image),
];

/// The magic bytes, extension and name of each unsupported format, and how to convert it.
const UNSUPPORTED_FORMATS: [(&[u8], &str, &str, &str); 8] = [
    (b"PAR1", "parquet", "a Parquet file", "export it as CSV"),
    (b"ASTM-E57", "e57", "an E57 point cloud", "export it as PLY, LAS or .xyz"),
    (b"\xff\xd8\xff", "jpg", "a JPEG image", "save the mask as PNG or TIFF"),
    (b"RIFX", "rifx", "a big-endian WAV file", "save it as an ordinary WAV file"),
    (b"%PDF", "pdf", "a PDF document", "export the data as CSV"),
    (b"TDSh", "tdms_index", "the index of a TDMS file", "pass the .tdms file"),
    (b"", "zip", "a zip archive", "unpack it first"),
    (b"", "npz", "a NumPy archive", "unpack it, or save the array with numpy.save"),
];

/// Returns the lower-case extension of `path`, ignoring a final `.gz`.
pub(super) fn get_extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_suffix(".gz").rsplit_once('.').map_or_default(|(_, extension)| extension.to_owned())
}

impl Format {
    /// Detects the format of `path`, after decompression if it is gzipped. A file that cannot be read counts as
    /// text, so that its reader reports the error.
    ///
    /// # Errors
    /// For a known but unsupported format.
    pub fn detect(path: &Path) -> Result<Self> {
        let mut prefix = Vec::with_capacity(16);
        let mut read_prefix =
            || decompress_stream(Box::new(File::open(path)?))?.take(16).read_to_end(&mut prefix);
        if !is_regular_file(path) || read_prefix().is_err() {
            return Ok(Self::Text);
        }
        let path_extension = get_extension(path);
        for (signature, extension, name, advice) in UNSUPPORTED_FORMATS {
            if (!signature.is_empty() && prefix.starts_with(signature)) || path_extension == extension {
                bail!("{} is {name}, which shm does not read; {advice}", path.display());
            }
        }
        let by_signature = SIGNATURES.iter().find(|(signature, _)| prefix.starts_with(signature));
        // These formats have no magic bytes at offset 0.
        Ok(by_signature.map(|&(_, format)| format).unwrap_or(match path_extension.as_str() {
            "stl" => Self::Stl,
            "h5" | "hdf5" => Self::Arrays(ArrayFormat::Hdf5),
            "mat" if prefix.iter().take(4).any(|&byte| byte == 0) => Self::Arrays(ArrayFormat::Mat4),
            _ => Self::Text,
        }))
    }

    /// Whether it is a text table or a workbook.
    pub fn is_table(self) -> bool {
        matches!(self, Self::Text | Self::Workbook)
    }

    /// Returns the error for a file of this format where `expected` is required.
    pub(super) fn create_mismatch_error(self, path: &Path, expected: &str) -> anyhow::Error {
        let name = match self {
            Self::Text | Self::Workbook => "a table",
            Self::Arrays(_) => "a file of arrays",
            Self::Ply | Self::Las => "a point cloud",
            Self::Stl => "a mesh",
            Self::Image => "an image",
        };
        anyhow::anyhow!("{} is {name}, expected {expected}", path.display())
    }
}
