// Prelude: `placement()`, the first element's address, the stride and the length.

fn len() -> u32 { return placement().z; }
fn address(index: u32) -> u32 { return placement().x + index * placement().y; }
