//! The functions that `cmake/include/tl-c` declares and documents. No panic leaves them.

use std::ffi::c_void;
use std::panic::catch_unwind;

use melior::StringRef;
use melior::pass::OperationPassManager;
use mlir_sys::{MlirDialectHandle, MlirLogicalResult, MlirOpPassManager, MlirStringCallback, MlirStringRef};
use tl_dialect::Pipeline;

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectHandle__tl__() -> MlirDialectHandle {
    tl_dialect::handle().to_raw()
}

#[unsafe(no_mangle)]
pub extern "C" fn tlRegisterPasses() {
    // The panic has been printed, and whoever then names a pass is told that it is not registered.
    let _ = catch_unwind(tl_passes::register);
}

/// # Safety
///
/// The manager and the bytes of the options are alive, and the callback may be given `user_data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tlAddLoweringPipeline(
    manager: MlirOpPassManager,
    options: MlirStringRef,
    callback: MlirStringCallback,
    user_data: *mut c_void,
) -> MlirLogicalResult {
    let outcome = catch_unwind(|| {
        // SAFETY: the caller's promise. C may give an empty string as a null pointer, which a slice may not have.
        let (manager, options) = unsafe {
            let bytes =
                if options.length == 0 { &[] } else { std::slice::from_raw_parts(options.data.cast(), options.length) };
            (OperationPassManager::from_raw(manager), bytes)
        };
        let options = str::from_utf8(options).map_err(|_| "the options are not UTF-8")?;
        tl_passes::register();
        Pipeline::add_named(manager, "lower-tl-to-stablehlo", options)
    });
    let outcome = outcome.unwrap_or_else(|_| Err("internal error in tl; please report it with these options".into()));
    if let (Err(message), Some(callback)) = (&outcome, callback) {
        // SAFETY: the caller's promise; the message outlives the call.
        unsafe { callback(StringRef::new(message).to_raw(), user_data) }
    }
    MlirLogicalResult { value: outcome.is_ok().into() }
}
