use std::collections::BTreeMap;

use pjrt_sys::protos::xla::option_override_proto::Value;
use pjrt_sys::protos::xla::{CompileOptionsProto, ExecutableBuildOptionsProto, OptionOverrideProto};
use prost::Message;

/// How the plugin compiles a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompileOptions {
    overrides: BTreeMap<String, OptionValue>,
}

/// The value of one of XLA's options.
#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    /// A switch.
    Bool(bool),
    /// An integer.
    Integer(i64),
    /// A real number.
    Float(f64),
    /// Text, or the name of a variant.
    Text(String),
}

impl CompileOptions {
    /// Overrides one of XLA's options, such as `xla_cpu_prefer_vector_width`, and keeps the others.
    #[must_use]
    pub fn with_xla_option(mut self, name: impl Into<String>, value: OptionValue) -> Self {
        self.overrides.insert(name.into(), value);
        self
    }

    /// The serialised `CompileOptionsProto` for one device.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let overrides = self.overrides.iter().map(|(name, value)| {
            let value = match value.clone() {
                OptionValue::Bool(value) => Value::BoolField(value),
                OptionValue::Integer(value) => Value::IntField(value),
                OptionValue::Float(value) => Value::DoubleField(value),
                OptionValue::Text(value) => Value::StringField(value),
            };
            (name.clone(), OptionOverrideProto { value: Some(value) })
        });
        let options = CompileOptionsProto {
            executable_build_options: Some(ExecutableBuildOptionsProto {
                // Protobuf's zeros would mean device 0, no replicas and no partitions.
                device_ordinal: -1,
                num_replicas: 1,
                num_partitions: 1,
                ..Default::default()
            }),
            // Not `debug_options`, which resets every option that it leaves out.
            env_option_overrides: overrides.collect(),
            ..Default::default()
        };
        options.encode_to_vec()
    }
}
