use std::sync::Arc;

use pjrt_sys as sys;

use crate::api::{Api, Padded, call, slice, string};
use crate::{Buffer, CompileOptions, ElementType, Error, Executable, Plugin, Result};

/// A connection to a plugin's first device.
///
/// Clones share it, and it closes when the last clone, buffer and executable is dropped.
#[derive(Clone)]
pub struct Client {
    handle: Arc<Handle>,
    device: *mut sys::PJRT_Device,
}

// SAFETY: PJRT clients are thread-safe, and `handle` keeps the device alive.
unsafe impl Send for Client {}
// SAFETY: as for `Send`.
unsafe impl Sync for Client {}

struct Handle {
    api: Api,
    raw: *mut sys::PJRT_Client,
}

// SAFETY: PJRT clients are thread-safe.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: every buffer and executable holds the handle, so none is left.
        let _ = unsafe { call!(self.api, PJRT_Client_Destroy { client: self.raw }) };
    }
}

impl Client {
    /// Starts the plugin's devices.
    pub fn new(plugin: &Plugin) -> Result<Self> {
        let api = plugin.api;
        // SAFETY: the call takes no pointers.
        let raw = unsafe { call!(api, PJRT_Client_Create {}) }?.client;
        let handle = Arc::new(Handle { api, raw });
        // SAFETY: the client is live, and owns the list.
        let device = unsafe {
            let listed = call!(api, PJRT_Client_AddressableDevices { client: raw })?;
            slice(listed.addressable_devices, listed.num_addressable_devices).first().copied()
        };
        Ok(Self { handle, device: device.ok_or_else(|| Error::Unsupported("a device".into()))? })
    }

    /// The kind of device, such as `cpu` or `cuda`.
    pub fn platform(&self) -> Result<String> {
        // SAFETY: the client is live, and owns the name.
        unsafe {
            let named = call!(self.api(), PJRT_Client_PlatformName { client: self.handle.raw })?;
            Ok(string(named.platform_name, named.platform_name_size))
        }
    }

    /// The bytes of the device's own memory that are free, if the plugin says. The CPU's does not.
    pub fn free_memory(&self) -> Option<u64> {
        // SAFETY: the client keeps the device alive.
        let stats = unsafe { call!(self.api(), PJRT_Device_MemoryStats { device: self.device }) }.ok()?;
        let free = stats.bytes_limit.saturating_sub(stats.bytes_in_use);
        stats.bytes_limit_is_set.then(|| free.try_into().unwrap_or(0))
    }

    /// Compiles the function `main` of a StableHLO module, given as MLIR text or bytecode.
    pub fn compile(&self, module: &[u8], options: &CompileOptions) -> Result<Executable> {
        const FORMAT: &str = "mlir";
        let options = options.encode();
        // SAFETY: the plugin only reads the program and the options, which outlive the call, and
        // the executable that it makes is ours.
        unsafe {
            let mut program = Padded::<sys::PJRT_Program>::new();
            program.fields().code = module.as_ptr().cast_mut().cast();
            program.fields().code_size = module.len();
            program.fields().format = FORMAT.as_ptr().cast();
            program.fields().format_size = FORMAT.len();
            let compiled = call!(
                self.api(),
                PJRT_Client_Compile {
                    client: self.handle.raw,
                    program: program.as_mut_ptr(),
                    compile_options: options.as_ptr().cast(),
                    compile_options_size: options.len(),
                }
            )?;
            Executable::from_raw(self.clone(), compiled.executable)
        }
    }

    /// Copies a dense row-major array to the device, and waits until it is there.
    pub fn upload(&self, element: ElementType, shape: &[usize], bytes: &[u8]) -> Result<Buffer> {
        let dims: Option<Vec<i64>> = shape.iter().map(|&size| size.try_into().ok()).collect();
        let Some(dims) = dims.filter(|_| element.array_size(shape) == Some(bytes.len())) else {
            return Err(Error::InvalidArgument(format!(
                "{} bytes are not an array of {element:?} with shape {shape:?}",
                bytes.len()
            )));
        };
        // SAFETY: `bytes` is as long as the shape says, and the plugin reads it during the call
        // only. The buffer and the event are ours.
        unsafe {
            let uploaded = call!(
                self.api(),
                PJRT_Client_BufferFromHostBuffer {
                    client: self.handle.raw,
                    data: bytes.as_ptr().cast(),
                    type_: element.to_raw(),
                    dims: dims.as_ptr(),
                    num_dims: dims.len(),
                    host_buffer_semantics: COPY_DURING_CALL,
                    device: self.device,
                }
            )?;
            let buffer = Buffer::from_raw(self.clone(), uploaded.buffer);
            self.api().wait("PJRT_Client_BufferFromHostBuffer", uploaded.done_with_host_buffer)?;
            buffer.wait_until_ready()?;
            Ok(buffer)
        }
    }

    /// Whether the buffer came from this client or a clone of it.
    pub fn owns(&self, buffer: &Buffer) -> bool {
        Arc::ptr_eq(&self.handle, &buffer.client.handle)
    }

    pub(crate) fn raw(&self) -> *mut sys::PJRT_Client {
        self.handle.raw
    }

    pub(crate) fn api(&self) -> Api {
        self.handle.api
    }
}

const COPY_DURING_CALL: sys::PJRT_HostBufferSemantics =
    sys::PJRT_HostBufferSemantics_PJRT_HostBufferSemantics_kImmutableOnlyDuringCall;
