//! Reads the descriptors of operators.

use wasm_bindgen::prelude::*;
use wycl_dyn::Operation;
use wycl_engine::Custom;
use wycl_engine::internal::Spec;
use wycl_runtime::internal::{Cache, ElementType, Environment};

use crate::dtypes::{dtype_of, element_of};
use crate::failure::Result;
use crate::objects::Js;

/// The dtype of what an operator gives for elements of `dtype`.
#[wasm_bindgen(js_name = resultOf)]
pub fn result_of(operator: &Js, dtype: &Js) -> Result<JsValue> {
    Ok(dtype_of(&operator_of(operator, &element_of(dtype)?)?.output))
}

pub(crate) fn operator_of(described: &Js, value: &ElementType) -> Result<Spec> {
    let operator = if let Some(members) = described.given("members") {
        let members = members
            .items()
            .map(|member| operator_of(&member, value))
            .collect::<Result<Vec<_>>>()?;
        let output = wycl_dyn::tuple(members.iter().map(|member| member.output.clone()).collect())?;
        Spec::tuple(members, output)
    } else if described.given("combine").is_some() {
        users_operator(described, value)?
    } else {
        let (name, last, ddof) =
            (&described.text("name"), described.flag("last"), described.number("ddof") as u32);
        built_in(Operation { name, skip_nan: false, last, ddof }, value)?
    };
    let operator = if described.flag("skipNaN") { operator.skipping_nan() } else { operator };
    Ok(match described.given("init") {
        Some(init) => operator.starting_from(init.bytes())?,
        None => operator,
    })
}

/// To describe one anew would take a sixth of a small call's time.
fn built_in(operation: Operation<'_>, value: &ElementType) -> Result<Spec> {
    const KEPT: usize = 256;
    thread_local!(static KNOWN: Cache<Result<Spec>> = Cache::new(KEPT, |_| false));
    let key = (operation.name, operation.last, operation.ddof, value);
    let describe = || Ok(operation.describe_for(value).map_err(Into::into));
    (*KNOWN.with(|known| known.get_or_make(key, describe))?).clone()
}

fn users_operator(described: &Js, value: &ElementType) -> Result<Spec> {
    let element = |key, otherwise: &ElementType| {
        described.given(key).map_or(Ok(otherwise.clone()), |dtype| element_of(&dtype))
    };
    let (accumulator, combine) = (element("accumulator", value)?, described.text("combine"));
    let output = element("output", &accumulator)?;
    let mut operator = Custom::<bool>::of_types(&combine, value.clone(), accumulator, output)
        .for_users()
        .combine(combine);
    let setters = [Custom::lift, Custom::finish, Custom::identity, Custom::seed];
    for (key, set) in ["lift", "finish", "identity", "seed"].into_iter().zip(setters) {
        operator = described.get(key).as_string().into_iter().fold(operator, set);
    }
    let operator = if described.flag("commutative") { operator.commutative() } else { operator };
    let declare = declarations_of(described)?;
    Ok(operator.with_environment(declare).spec()?)
}

/// What gives an environment the constants and the functions of an operator or a map.
pub(crate) fn declarations_of(
    described: &Js,
) -> Result<impl FnOnce(&mut Environment) -> wycl_runtime::Result<()>> {
    let mut constants = Vec::new();
    for constant in described.get("constants").items() {
        constants.push((element_of(&constant.get("dtype"))?, constant));
    }
    let functions = described.text("functions");
    Ok(move |environment: &mut Environment| {
        environment.functions(&functions);
        for (element, constant) in constants {
            let (name, bytes) = (constant.text("name"), constant.get("bytes").bytes());
            match constant.get("statement").as_string() {
                Some(statement) => {
                    let names = (name, wycl_dyn::interned(constant.text("spelling")));
                    environment.converted_constant(names, element, bytes, &statement)?;
                }
                None => environment.constant_of(&name, element, bytes)?,
            }
        }
        Ok(())
    })
}
