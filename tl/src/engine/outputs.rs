//! What a run gives.

use ndarray::Dimension;
use tl_dialect::{Port, Scalar, TensorType};

use crate::{Array, CellType, DeviceArray, Error, Result, ports};

/// The results of a run whose checks all hold, still where they were computed.
#[derive(Debug)]
pub struct Outputs(Vec<(String, DeviceArray)>);

impl Outputs {
    /// Takes a value for each port, and a name for each that is no check.
    pub(super) fn checked(ports: &[Port], named: &[(String, TensorType)], values: Vec<DeviceArray>) -> Result<Self> {
        let mut results = Vec::new();
        for (port, value) in ports.iter().zip(values) {
            match &port.check {
                None => results.push(value),
                Some(message) if value.into_array()?.count(Some(Scalar::Bool(true))) > 0 => {
                    return Err(Error::Check(message.clone()));
                }
                Some(_) => {}
            }
        }
        Ok(Self(named.iter().map(|(name, _)| name.clone()).zip(results).collect()))
    }

    /// One result.
    pub fn get(&self, name: &str) -> Result<&DeviceArray> {
        Ok(&self.0[self.position(name)?].1)
    }

    /// Takes one result out, as to give it to the next run.
    pub fn take(&mut self, name: &str) -> Result<DeviceArray> {
        Ok(self.0.remove(self.position(name)?).1)
    }

    /// A copy of one result as an `ndarray` array.
    pub fn array<T: CellType, D: Dimension>(&self, name: &str) -> Result<ndarray::Array<T, D>> {
        self.get(name)?.to_ndarray()
    }

    /// Brings all results to the host, in order.
    pub fn into_arrays(self) -> Result<Vec<Array>> {
        self.into_iter().map(|(_, result)| result.into_array()).collect()
    }

    fn position(&self, name: &str) -> Result<usize> {
        ports::position(self.0.iter().map(|(name, result)| (name, result)), "output", name)
    }
}

/// The name and the value of each result, in order.
impl IntoIterator for Outputs {
    type Item = (String, DeviceArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
