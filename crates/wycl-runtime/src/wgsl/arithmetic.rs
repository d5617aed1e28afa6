//! Gives a shader the part of `runtime/arithmetic.wgsl` that it calls.

/// The functions that `text` names, and those that they need. Each of them calls only earlier ones.
pub(crate) fn arithmetic_for(text: &str) -> String {
    let mut needed = String::new();
    for function in wycl_shaders::runtime::ARITHMETIC.rsplit("fn wycl_") {
        let Some((name, _)) = function.split_once('(') else { continue };
        let name = ["wycl_", name].concat();
        if text.contains(&name) || needed.contains(&name) {
            needed.extend(["\nfn wycl_", function]);
        }
    }
    needed
}
