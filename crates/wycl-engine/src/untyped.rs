//! Users' constants, where their types are known only at run time.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, Environment};

pub struct Constant {
    pub name: String,
    pub element: ElementType,
    pub bytes: Vec<u8>,
}

pub fn declare_all(
    environment: &mut Environment,
    constants: Vec<Constant>,
    functions: &str,
) -> Result<()> {
    environment.functions(functions);
    constants.into_iter().try_for_each(|Constant { name, element, bytes }| {
        environment.constant_of(&name, element, bytes)
    })
}
