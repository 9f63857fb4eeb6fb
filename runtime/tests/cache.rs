//! The cache's key, within one process. The tests of the command cover what changes between processes.

use tl_runtime::{Cache, CacheUse, Client, CompileOptions, OptionValue, Plugin};

#[test]
fn equal_options_hit_and_others_miss() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, client) = (Cache::new(folder.path()), Client::new(&Plugin::find(None).unwrap()).unwrap());
    let compile = |width| {
        let options = CompileOptions::default()
            .with_xla_option("xla_cpu_prefer_vector_width", OptionValue::Integer(width))
            .with_xla_option("xla_cpu_enable_fast_math", OptionValue::Bool(false));
        cache.compile(&client, b"func.func @main() { return }", &options).unwrap().1
    };
    assert_eq!([256, 512].map(compile), [CacheUse::Miss, CacheUse::Miss]);
    assert_eq!([256; 8].map(compile), [const { CacheUse::Hit }; 8]);
}
