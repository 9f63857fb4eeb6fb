//! What an artifact takes and gives. The file holds these types as JSON, so their names are part of its format.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Domain;
use crate::{ElementType, Error, Result, Sharding};

/// The cells of a relation that one word holds.
pub(super) const WORD_BITS: usize = u32::BITS as usize;

/// The most values in a domain and rows in a list, since positions are passed as `i32`.
const MOST: usize = i32::MAX as usize;

/// The inputs and the results of a program. The code depends on nothing else about its data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Signature {
    /// The version of the portable StableHLO.
    pub stablehlo: semver::Version,
    /// What the axes of inputs and outputs range over.
    pub domains: Vec<Domain>,
    /// The inputs, in the order of the function's arguments.
    pub inputs: Vec<Input>,
    /// The function's results that are no checks, in order.
    pub outputs: Vec<Output>,
    /// The function's other results, in order.
    pub checks: Vec<Check>,
    /// The inputs that the program could have had, and was compiled without.
    pub omitted: Vec<String>,
    /// The inputs that it was compiled with, and that no result depends on.
    pub unused: Vec<String>,
    /// The devices, if there are several.
    pub mesh: Option<Mesh>,
}

/// A tensor that each run is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the program.
    pub name: String,
    /// The type of its cells.
    pub element: ElementType,
    /// For each axis, a position in [`Signature::domains`].
    pub axes: Vec<usize>,
    /// How the function takes it.
    pub layout: Layout,
    /// In a dense relation, the bytes of the cell of an absent fact, unless that is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<Vec<u8>>,
}

/// How a tensor is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Layout {
    /// As an array.
    Dense,
    /// A relation as an array of `ui32`: along the last axis, cell `c` is bit `c % 32` of word `c / 32`.
    Packed,
    /// An input as a matrix of `i32` with a row of positions for each tuple, and then rows of -1.
    Tuples {
        /// The rows of the matrix.
        capacity: usize,
        /// Whether the next argument has a value for each row.
        valued: bool,
        /// Whether the code relies on rows that ascend, no two alike.
        sorted: bool,
    },
}

/// A tensor that each run gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Output {
    /// Its name in the program.
    pub name: String,
    /// The type of its cells.
    pub element: ElementType,
    /// For each axis, a position in [`Signature::domains`].
    pub axes: Vec<usize>,
    /// How the function gives it: dense or packed.
    pub layout: Layout,
    /// In a relation, the bytes of the cell of an absent fact.
    pub absent: Option<Vec<u8>>,
    /// The domain in which the cells are positions, if they are, as after an `argmax` over names.
    pub labels: Option<usize>,
}

/// A Boolean result that must be true for the others to mean anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Check {
    /// Its position among all of the function's results.
    pub position: usize,
    /// The error if it is false.
    pub message: String,
}

impl Check {
    #[doc(hidden)]
    pub fn new(position: usize, message: String) -> Self {
        Self { position, message }
    }
}

/// For each axis of an argument or a result, the axis of the mesh that splits it, if one does.
pub type Split = Vec<Option<usize>>;

/// The devices of a sharded program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mesh {
    /// The name of each axis, and the number of devices along it.
    pub axes: Vec<(String, usize)>,
    /// How each argument of the function is split.
    pub arguments: Vec<Split>,
    /// How each of its results is split.
    pub results: Vec<Split>,
}

impl Mesh {
    #[doc(hidden)]
    pub fn new(axes: Vec<(String, usize)>, arguments: Vec<Split>, results: Vec<Split>) -> Self {
        Self { axes, arguments, results }
    }
}

impl Signature {
    /// That of a program for one device which takes and gives nothing.
    #[doc(hidden)]
    pub fn new(stablehlo: semver::Version) -> Self {
        let (domains, inputs, outputs, checks, omitted, unused, mesh) = Default::default();
        Self { stablehlo, domains, inputs, outputs, checks, omitted, unused, mesh }
    }

    /// The input of a name.
    pub fn input(&self, name: &str) -> Result<&Input> {
        self.inputs.iter().find(|input| input.name == name).ok_or_else(|| {
            let names: Vec<_> = self.inputs.iter().map(|input| &input.name).collect();
            Error::InvalidArgument(format!("the artifact has no input '{name}'; it has {names:?}"))
        })
    }

    /// The number of devices that the program runs on.
    pub fn devices(&self) -> usize {
        self.mesh.iter().flat_map(|mesh| &mesh.axes).fold(1, |devices, (_, size)| devices.saturating_mul(*size))
    }

    /// The sizes of an input's or an output's axes.
    pub fn shape(&self, axes: &[usize]) -> Vec<usize> {
        axes.iter().map(|&axis| self.domains[axis].len()).collect()
    }

    /// The type and the shape of each array that carries a tensor.
    pub(super) fn carriers(
        &self,
        element: ElementType,
        axes: &[usize],
        layout: Layout,
    ) -> Vec<(ElementType, Vec<usize>)> {
        let mut shape = self.shape(axes);
        match layout {
            Layout::Dense => vec![(element, shape)],
            Layout::Packed => {
                shape.iter_mut().rev().take(1).for_each(|width| *width = width.div_ceil(WORD_BITS));
                vec![(ElementType::U32, shape)]
            }
            Layout::Tuples { capacity, valued, .. } => {
                let positions = (ElementType::I32, vec![capacity, axes.len()]);
                [positions].into_iter().chain(valued.then(|| (element, vec![capacity]))).collect()
            }
        }
    }

    /// The type and the shape of each argument of the function.
    pub fn arguments(&self) -> Vec<(ElementType, Vec<usize>)> {
        self.inputs.iter().flat_map(|input| self.carriers(input.element, &input.axes, input.layout)).collect()
    }

    /// The type and the shape of each result of the function, checks included.
    pub fn results(&self) -> Vec<(ElementType, Vec<usize>)> {
        let carriers = |output: &Output| self.carriers(output.element, &output.axes, output.layout);
        let mut results: Vec<_> = self.outputs.iter().flat_map(carriers).collect();
        self.checks.iter().for_each(|check| results.insert(check.position, (ElementType::Bool, Vec::new())));
        results
    }

    /// How the arguments, and then the results, lie on the devices of the mesh, if there is one.
    pub(super) fn shardings(&self) -> Result<Option<[Vec<Sharding>; 2]>> {
        let Some(mesh) = &self.mesh else { return Ok(None) };
        let sizes: Vec<_> = mesh.axes.iter().map(|&(_, size)| size).collect();
        let side = |ports: Vec<(_, Vec<_>)>, splits: &[Split]| {
            if ports.len() != splits.len() {
                return Err(Error::InvalidArgument("the mesh does not split each argument and result".into()));
            }
            ports.iter().zip(splits).map(|((_, shape), split)| Sharding::new(shape, &sizes, split)).collect()
        };
        Ok(Some([side(self.arguments(), &mesh.arguments)?, side(self.results(), &mesh.results)?]))
    }

    /// The signature, if it holds to all that the rest of this crate assumes.
    pub(super) fn checked(self) -> Result<Self, String> {
        let require = |holds: bool, reason: &str| if holds { Ok(()) } else { Err(reason.to_owned()) };
        for domain in &self.domains {
            let ascends = !matches!(domain, Domain::Values(values) if !values.is_sorted_by(|a, b| a < b));
            require(ascends && domain.len() <= MOST, "a domain is out of order or too large")?;
        }
        let inputs = self.inputs.iter().map(|input| (input.element, &input.axes, input.layout));
        let outputs = self.outputs.iter().map(|output| (output.element, &output.axes, output.layout));
        for (element, axes, layout) in inputs.chain(outputs) {
            require(axes.iter().all(|&axis| axis < self.domains.len()), "an axis has no domain")?;
            let suits = match layout {
                Layout::Dense => true,
                Layout::Packed => element == ElementType::Bool && !axes.is_empty(),
                Layout::Tuples { capacity, valued, sorted } => {
                    capacity <= MOST && !axes.is_empty() && !(valued && sorted)
                }
            };
            require(suits, "a layout does not suit its tensor")?;
            for (element, shape) in self.carriers(element, axes, layout) {
                require(element.array_size(&shape).is_some(), "a tensor is too large to address")?;
            }
        }
        for Input { element, absent, .. } in &self.inputs {
            require(absent.as_ref().is_none_or(|cell| cell.len() == element.bytes()), "an input contradicts itself")?;
        }
        for Output { element, layout, absent, labels, .. } in &self.outputs {
            let fits = absent.as_ref().is_none_or(|cell| cell.len() == element.bytes());
            let is_labelled = labels.is_none_or(|domain| domain < self.domains.len());
            require(fits && is_labelled && !matches!(layout, Layout::Tuples { .. }), "an output contradicts itself")?;
        }
        let names: HashSet<_> = self.inputs.iter().map(|input| &input.name).collect();
        require(names.len() == self.inputs.len(), "two inputs have one name")?;
        let positions = self.checks.iter().map(|check| check.position).chain([self.outputs.len() + self.checks.len()]);
        require(positions.is_sorted_by(|a, b| a < b), "the checks are out of order")?;
        self.shardings().map_err(|error| error.to_string())?;
        Ok(self)
    }
}

impl Input {
    /// An input with these fields.
    #[doc(hidden)]
    pub fn new(name: String, element: ElementType, axes: Vec<usize>, layout: Layout) -> Self {
        Self { name, element, axes, layout, absent: None }
    }
}

impl Output {
    /// An output in which every cell is present, and stands for itself.
    #[doc(hidden)]
    pub fn new(name: String, element: ElementType, axes: Vec<usize>, layout: Layout) -> Self {
        Self { name, element, axes, layout, absent: None, labels: None }
    }
}
