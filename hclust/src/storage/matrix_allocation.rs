use crate::error::{Error, Result};

/// Returns an empty vector with capacity `len`. Pages that are never written use no physical memory.
pub(crate) fn reserve_matrix<T>(observations: usize, len: u128) -> Result<Vec<T>> {
    let mut matrix = Vec::new();
    let is_reserved = usize::try_from(len).is_ok_and(|len| matrix.try_reserve_exact(len).is_ok());
    let bytes = len * size_of::<T>() as u128;
    is_reserved.then_some(matrix).ok_or(Error::MatrixTooLarge { observations, bytes })
}
