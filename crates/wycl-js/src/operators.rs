//! Reads the descriptors of operators.

use wasm_bindgen::prelude::*;
use wycl_dyn::Operation;
use wycl_engine::internal::{Constant, Spec, UsersOperator};
use wycl_runtime::internal::ElementType;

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
        Operation { name, skip_nan: false, last, ddof }.describe_for(value)?
    };
    let operator = if described.flag("skipNaN") { operator.skipping_nan() } else { operator };
    Ok(match described.given("init") {
        Some(init) => operator.starting_from(init.bytes())?,
        None => operator,
    })
}

fn users_operator(described: &Js, value: &ElementType) -> Result<Spec> {
    let element = |key, otherwise: &ElementType| {
        described.given(key).map_or(Ok(otherwise.clone()), |dtype| element_of(&dtype))
    };
    let (accumulator, body) =
        (element("accumulator", value)?, |key| described.get(key).as_string());
    let operator = UsersOperator {
        name: described.text("combine"),
        value: value.clone(),
        output: element("output", &accumulator)?,
        accumulator,
        combine: described.text("combine"),
        lift: body("lift"),
        finish: body("finish"),
        identity: body("identity"),
        seed: body("seed"),
        commutes: described.flag("commutative"),
        constants: constants_of(described)?,
        functions: described.text("functions"),
    };
    Ok(operator.spec()?)
}

pub(crate) fn constants_of(described: &Js) -> Result<Vec<Constant>> {
    described.get("constants").items().map(|constant| constant_of(&constant)).collect()
}

pub(crate) fn constant_of(described: &Js) -> Result<Constant> {
    let element = element_of(&described.get("dtype"))?;
    Ok(Constant { name: described.text("name"), element, bytes: described.get("bytes").bytes() })
}
