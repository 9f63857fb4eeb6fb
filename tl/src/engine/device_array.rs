//! Tensors where an engine computes.

use std::fmt;

use ndarray::{ArrayBase, DataMut, Dimension};
use strum::IntoEnumIterator;
use tl_dialect::{Element, Port, TensorType};
use tl_runtime::{Buffer, Client, ElementType, Sharding};

use crate::array::Storage;
use crate::{CellType, HostArray, Result, cell_type, ports};

/// A tensor in the memory of an engine's device: an input that was uploaded, or a result.
///
/// Any executable of that engine can take it without a copy, from any thread. Dropping it frees the memory.
pub struct DeviceArray(Home);

enum Home {
    Device { port: Port, ty: TensorType, buffer: Buffer },
    Host(HostArray),
}

impl DeviceArray {
    pub(super) fn on_device(port: &Port, buffer: Buffer) -> Self {
        Self(Home::Device { port: port.clone(), ty: ports::unpacked_type(port), buffer })
    }

    pub(super) fn on_host(array: HostArray) -> Self {
        Self(Home::Host(array))
    }

    /// Takes the bytes as the port has them.
    pub(super) fn upload(client: &Client, port: &Port, sharding: Option<&Sharding>, bytes: &[u8]) -> Result<Self> {
        let element = device_element(port.ty.element);
        let buffer = match sharding {
            Some(sharding) => client.upload_sharded(element, sharding, bytes),
            None => client.upload(element, &port.ty.shape, bytes),
        };
        Ok(Self::on_device(port, buffer?))
    }

    /// The tensor's type.
    pub fn ty(&self) -> &TensorType {
        match &self.0 {
            Home::Device { ty, .. } => ty,
            Home::Host(array) => array.ty(),
        }
    }

    /// Brings the tensor to the host. Nothing is copied if the host can read it where it is.
    pub fn into_host(self) -> Result<HostArray> {
        match self.0 {
            Home::Device { port, buffer, .. } => Ok(HostArray::at_port(&port, Storage::Device(buffer.into_host()?))),
            Home::Host(array) => Ok(array),
        }
    }

    /// Copies the tensor to the host.
    pub fn to_host(&self) -> Result<HostArray> {
        match &self.0 {
            Home::Device { port, buffer, .. } => Ok(HostArray::at_port(port, Storage::Bytes(buffer.to_vec()?))),
            Home::Host(array) => Ok(HostArray::dense(array.ty().clone(), Storage::Bytes(array.bytes_if(false).into()))),
        }
    }

    /// Copies the tensor into a new `ndarray` array.
    ///
    /// # Errors
    ///
    /// [`Error::Conversion`](crate::Error::Conversion) if the cells are no `T`, or the rank is not that of `D`.
    pub fn to_ndarray<T: CellType, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        let mut array = cell_type::blank(self.ty())?;
        self.read_into(&mut array).map(|()| array)
    }

    /// Copies the tensor into an array that the caller keeps from run to run.
    ///
    /// # Errors
    ///
    /// [`Error::WrongType`](crate::Error::WrongType) if the array has another shape or type of cell.
    pub fn read_into<S: DataMut<Elem: CellType>, D: Dimension>(&self, array: &mut ArrayBase<S, D>) -> Result<()> {
        cell_type::fill(array, self.ty(), |bytes| {
            match &self.0 {
                Home::Device { port, buffer, .. } if port.packed.is_none() => buffer.copy_to(bytes)?,
                Home::Device { .. } => bytes.copy_from_slice(&self.to_host()?.bytes_if(false)),
                Home::Host(array) => bytes.copy_from_slice(&array.bytes_if(false)),
            }
            Ok(())
        })
    }

    /// Whether a program on this client, or else the interpreter, can take the tensor at this port as it is.
    pub(super) fn suits(&self, wanted: &Port, client: Option<&Client>, sharding: Option<&Sharding>) -> bool {
        match (&self.0, client) {
            (Home::Device { port, buffer, .. }, Some(client)) => {
                port.ty == wanted.ty && client.owns(buffer) && buffer.sharding() == sharding
            }
            (Home::Host(_), None) => true,
            _ => false,
        }
    }

    pub(super) fn buffer(&self) -> Option<&Buffer> {
        match &self.0 {
            Home::Device { buffer, .. } => Some(buffer),
            Home::Host(_) => None,
        }
    }

    pub(super) fn into_buffer(self) -> Option<Buffer> {
        match self.0 {
            Home::Device { buffer, .. } => Some(buffer),
            Home::Host(_) => None,
        }
    }
}

impl fmt::Debug for DeviceArray {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "DeviceArray({})", self.ty())
    }
}

pub(crate) fn host_element(element: ElementType) -> Element {
    Element::iter().find(|&ours| device_element(ours) == element).expect("the dialect has each type of the runtime")
}

pub(crate) fn device_element(element: Element) -> ElementType {
    match element {
        Element::Bool => ElementType::Bool,
        Element::I8 => ElementType::I8,
        Element::I16 => ElementType::I16,
        Element::I32 => ElementType::I32,
        Element::I64 => ElementType::I64,
        Element::U8 => ElementType::U8,
        Element::U16 => ElementType::U16,
        Element::U32 => ElementType::U32,
        Element::U64 => ElementType::U64,
        Element::F16 => ElementType::F16,
        Element::Bf16 => ElementType::Bf16,
        Element::F32 => ElementType::F32,
        Element::F64 => ElementType::F64,
        Element::Complex64 => ElementType::Complex64,
        Element::Complex128 => ElementType::Complex128,
        _ => unreachable!("the runtime has each element type of the dialect"),
    }
}
