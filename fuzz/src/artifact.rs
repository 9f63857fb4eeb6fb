use tl_runtime::artifact::{Artifact, Data};

/// An artifact is refused, or else has a signature by which inputs can be laid out. No mutant would match its key, so
/// bytes that start with `{` are taken as the JSON of a signature, and sealed.
pub fn artifact(bytes: &[u8]) -> bool {
    let opened = match bytes {
        [b'{', ..] => serde_json::from_slice(bytes).ok().and_then(|signature| Artifact::new(&signature, b"").ok()),
        _ => Artifact::from_bytes(bytes.into()).ok(),
    };
    let Some(artifact) = opened else { return false };
    let signature = artifact.signature();
    assert!(signature.devices() > 0);
    assert!(signature.results().len() >= signature.outputs.len());
    // Laying out pads to the size of the arguments, which a signature may make as large as it likes.
    let cells = |shape: &[usize]| shape.iter().map(|&size| size as f64).product::<f64>();
    if signature.arguments().iter().all(|(_, shape)| cells(shape) < 1e6) {
        for input in &signature.inputs {
            let positions = &[0, 1, 1, 0];
            let tuples = [None, Some(&[0; 8][..])].map(|values| Data::Tuples { positions, values });
            tuples.into_iter().chain([Data::Cells(&[1; 4])]).for_each(|data| _ = signature.operands(input, data));
        }
    }
    true
}
