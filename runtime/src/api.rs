//! The calling convention of the PJRT C API: argument structs, errors and events.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use pjrt_sys as sys;

use crate::{Error, Result};

/// The function table of a plugin that stays loaded for as long as the process lives.
#[derive(Clone, Copy)]
pub(crate) struct Api(pub(crate) &'static sys::PJRT_Api);

// SAFETY: the table never changes, and PJRT's functions may be called from any thread.
unsafe impl Send for Api {}
// SAFETY: as for `Send`.
unsafe impl Sync for Api {}

/// An argument struct followed by zeros.
///
/// A plugin refuses a struct that is shorter than its own header has it, and ours is older than
/// most. Fields are only ever appended, with zero as their default, so spare room stands in for them.
#[repr(C)]
pub(crate) struct Padded<T> {
    fields: MaybeUninit<T>,
    spare: [u64; 32],
}

impl<T> Padded<T> {
    /// All zeros, but for `struct_size`.
    ///
    /// # Safety
    ///
    /// `T` is a struct of the C API: it starts with `struct_size`, and zero is valid for each field.
    pub(crate) unsafe fn new() -> Self {
        let mut padded = Self { fields: MaybeUninit::zeroed(), spare: [0; 32] };
        // SAFETY: the caller promises that `T` starts with a `usize`.
        unsafe { padded.fields.as_mut_ptr().cast::<usize>().write(size_of::<Self>()) };
        padded
    }

    pub(crate) fn fields(&mut self) -> &mut T {
        // SAFETY: the caller of `new` promised that zeros are a valid `T`.
        unsafe { self.fields.assume_init_mut() }
    }

    /// A pointer that may reach the spare room too, which one made from `fields` may not.
    pub(crate) fn as_mut_ptr(&mut self) -> *mut T {
        std::ptr::from_mut(self).cast()
    }
}

/// Tells the compiler which struct a function takes, so that `call!` need not name it.
///
/// # Safety
///
/// The function is one of the table's.
pub(crate) unsafe fn arguments_of<T, R>(_: unsafe extern "C" fn(*mut T) -> R) -> Padded<T> {
    // SAFETY: each function of the table takes a struct of the C API.
    unsafe { Padded::new() }
}

/// Calls a function of the table with the given fields set, and gives back its argument struct.
///
/// Unsafe: each pointer must be valid for what the function does with it.
macro_rules! call {
    ($api:expr, $function:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let api: $crate::api::Api = $api;
        match api.0.$function {
            None => Err($crate::Error::Unsupported(stringify!($function).into())),
            Some(function) => {
                let mut padded = $crate::api::arguments_of(function);
                $(padded.fields().$field = $value;)*
                let error = function(padded.as_mut_ptr());
                api.check(stringify!($function), error).map(|()| *padded.fields())
            }
        }
    }};
}
pub(crate) use call;

impl Api {
    /// Turns what `function` returned into a result.
    ///
    /// # Safety
    ///
    /// `error` is null, or an error of this plugin that the caller owns and gives up.
    pub(crate) unsafe fn check(self, function: &'static str, error: *mut sys::PJRT_Error) -> Result<()> {
        if error.is_null() {
            return Ok(());
        }
        let (Some(get_message), Some(get_code), Some(destroy)) =
            (self.0.PJRT_Error_Message, self.0.PJRT_Error_GetCode, self.0.PJRT_Error_Destroy)
        else {
            return Err(Error::Unsupported(format!("the reason why {function} failed")));
        };
        // SAFETY: `error` is live until the last call, and its message is copied before that.
        let (message, code) = unsafe {
            let mut described = arguments_of(get_message);
            described.fields().error = error;
            get_message(described.as_mut_ptr());
            let message = string(described.fields().message, described.fields().message_size);

            let mut coded = arguments_of(get_code);
            coded.fields().error = error;
            let second_error = get_code(coded.as_mut_ptr());

            for error in [error, second_error].into_iter().filter(|error| !error.is_null()) {
                let mut destroyed = arguments_of(destroy);
                destroyed.fields().error = error;
                destroy(destroyed.as_mut_ptr());
            }
            (message, coded.fields().code)
        };
        Err(match code {
            sys::PJRT_Error_Code_PJRT_Error_Code_RESOURCE_EXHAUSTED => Error::OutOfMemory(message),
            _ => Error::Failed { function, message },
        })
    }

    /// Blocks until `event` has happened, frees it, and reports its error as one of `function`.
    ///
    /// # Safety
    ///
    /// `event` is null, or an event of this plugin that the caller owns and gives up.
    pub(crate) unsafe fn wait(self, function: &'static str, event: *mut sys::PJRT_Event) -> Result<()> {
        if event.is_null() {
            return Ok(());
        }
        // SAFETY: the event is ours, and is not used after it is destroyed.
        let (awaited, destroyed) = unsafe {
            (call!(self, PJRT_Event_Await { event: event }), call!(self, PJRT_Event_Destroy { event: event }))
        };
        match awaited {
            Err(Error::Failed { message, .. }) => Err(Error::Failed { function, message }),
            other => other.and(destroyed).map(drop),
        }
    }
}

/// Borrows an array of the plugin's, whose pointer may be null if it is empty.
///
/// # Safety
///
/// Unless `length` is 0, `start` points at that many elements, which stay as they are for `'a`.
pub(crate) unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    if length == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start, length) }
}

/// Copies a string of the plugin's.
///
/// # Safety
///
/// As for [`slice`].
pub(crate) unsafe fn string(start: *const c_char, length: usize) -> String {
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { slice(start.cast(), length) }).into_owned()
}
