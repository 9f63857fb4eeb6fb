//! What a run gives.

use std::sync::Arc;

use ndarray::Dimension;
use tl_dialect::{Port, Scalar};

use crate::{CellType, DeviceArray, Domain, Error, HostArray, Result, ports};

/// The results of a run whose checks all hold, still where they were computed.
#[derive(Debug)]
pub struct Outputs {
    results: Vec<(String, DeviceArray)>,
    domains: Arc<Domains>,
}

/// Each output's name, and the domain of each of its axes.
#[derive(Debug)]
pub(super) struct Domains(pub Vec<(String, Vec<Domain>)>);

impl Domains {
    pub fn of(&self, output: &str) -> Result<&[Domain]> {
        Ok(&self.0[ports::position(self.0.iter().map(|(name, axes)| (name, axes)), "output", output)?].1)
    }
}

impl Outputs {
    /// Takes a value for each port, and the domains of each that is no check.
    pub(super) fn checked(ports: &[Port], domains: Arc<Domains>, values: Vec<DeviceArray>) -> Result<Self> {
        let mut results = Vec::new();
        for (port, value) in ports.iter().zip(values) {
            match &port.check {
                None => results.push(value),
                Some(message) if value.into_host()?.count(Some(Scalar::Bool(true))) > 0 => {
                    return Err(Error::Check(message.clone()));
                }
                Some(_) => {}
            }
        }
        Ok(Self { results: domains.0.iter().map(|(name, _)| name.clone()).zip(results).collect(), domains })
    }

    /// One result.
    pub fn get(&self, name: &str) -> Result<&DeviceArray> {
        Ok(&self.results[self.position(name)?].1)
    }

    /// Takes one result out, as to give it to the next run.
    pub fn take(&mut self, name: &str) -> Result<DeviceArray> {
        Ok(self.results.remove(self.position(name)?).1)
    }

    /// A copy of one result as an `ndarray` array.
    pub fn array<T: CellType, D: Dimension>(&self, name: &str) -> Result<ndarray::Array<T, D>> {
        self.get(name)?.to_ndarray()
    }

    /// The values that the positions on each axis of a result stand for.
    ///
    /// ```
    /// let outputs = tl::Eager::new(tl::Engine::interpreter()).run("Edge(10, 20). Start(x) <- Edge(x, y), x > 5.")?;
    /// assert_eq!(outputs.domains("Start")?[0].value(0), tl::Value::Number(10));
    /// # Ok::<(), tl::Error>(())
    /// ```
    pub fn domains(&self, name: &str) -> Result<&[Domain]> {
        self.domains.of(name)
    }

    /// Brings all results to the host, in order.
    pub fn into_host(self) -> Result<Vec<HostArray>> {
        self.into_iter().map(|(_, result)| result.into_host()).collect()
    }

    fn position(&self, name: &str) -> Result<usize> {
        ports::position(self.results.iter().map(|(name, result)| (name, result)), "output", name)
    }
}

/// The name and the value of each result, in order.
impl IntoIterator for Outputs {
    type Item = (String, DeviceArray);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.results.into_iter()
    }
}
