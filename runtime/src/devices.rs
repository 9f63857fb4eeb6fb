//! What a client says of its devices.

use crate::api::{call, slice, string};
use crate::{Client, Result};

impl Client {
    /// The plugin's own words for its version, which on a GPU name the version of CUDA.
    pub fn platform_version(&self) -> Result<String> {
        // SAFETY: the client is live, and owns the text.
        unsafe {
            let told = call!(self.api(), PJRT_Client_PlatformVersion { client: self.raw() })?;
            Ok(string(told.platform_version, told.platform_version_size))
        }
    }

    /// The model of each device that the plugin has started, such as `cpu`.
    pub fn device_kinds(&self) -> Result<Vec<String>> {
        let api = self.api();
        // SAFETY: the client is live, and owns the list, the devices, their descriptions and the text.
        unsafe {
            let listed = call!(api, PJRT_Client_AddressableDevices { client: self.raw() })?;
            let kind = |&device| {
                let description = call!(api, PJRT_Device_GetDescription { device: device })?.device_description;
                let told = call!(api, PJRT_DeviceDescription_Kind { device_description: description })?;
                Ok(string(told.device_kind, told.device_kind_size))
            };
            slice(listed.addressable_devices, listed.num_addressable_devices).iter().map(kind).collect()
        }
    }
}
