//! Executables as bytes that only the same plugin can read.

use crate::api::{call, slice};
use crate::{Client, Executable, Result};

pub(super) fn save(executable: &Executable) -> Result<Vec<u8>> {
    // SAFETY: the description is live. The bytes are copied before their owner is deleted.
    unsafe {
        let made = call!(executable.client.api(), PJRT_Executable_Serialize { executable: executable.description })?;
        let bytes = slice(made.serialized_bytes.cast(), made.serialized_bytes_size).to_vec();
        if let Some(delete) = made.serialized_executable_deleter {
            delete(made.serialized_executable);
        }
        Ok(bytes)
    }
}

pub(super) fn load(client: &Client, bytes: &[u8]) -> Result<Executable> {
    // SAFETY: the plugin reads the bytes during the call only, and the executable that it makes is ours.
    unsafe {
        let made = call!(
            client.api(),
            PJRT_Executable_DeserializeAndLoad {
                client: client.raw(),
                serialized_executable: bytes.as_ptr().cast(),
                serialized_executable_size: bytes.len(),
            }
        )?;
        Executable::from_raw(client.clone(), made.loaded_executable)
    }
}
