//! Users' expressions and operators, where their types are known only at run time.

#![allow(missing_docs, reason = "each field is a method of `Expression` or `Custom`")]

use wycl_runtime::internal::{ElementType, Environment, RawBuffer, Runtime, ScalarType};
use wycl_runtime::{Queue, Result};

use crate::Expression;
use crate::operator::{Spec, Untyped};
use crate::source::{AsSource, RawSource};

pub struct Constant {
    pub name: String,
    pub element: ElementType,
    pub bytes: Vec<u8>,
}

fn declare(environment: &mut Environment, constants: Vec<Constant>, functions: &str) -> Result<()> {
    environment.functions(functions);
    constants.into_iter().try_for_each(|Constant { name, element, bytes }| {
        environment.constant_of(&name, element, bytes)
    })
}

pub struct UsersExpression {
    pub body: String,
    pub value: ElementType,
    pub shape: Vec<u64>,
    pub inputs: Vec<(&'static str, RawSource)>,
    /// What the body reads at any index.
    pub tables: Vec<(String, RawBuffer)>,
    pub constants: Vec<Constant>,
    pub functions: String,
    pub coordinates: Option<String>,
}

impl UsersExpression {
    pub fn source(self, queue: &Queue) -> Result<RawSource> {
        let mut expression =
            Expression::<bool>::of_type(queue, &self.body, self.value).broadcast(&self.shape);
        for (name, source) in self.inputs {
            expression = expression.taking(name, Ok(source), &format!("the input `{name}`"));
        }
        if let Some(name) = &self.coordinates {
            expression = expression.coordinates(name);
        }
        let complete = expression.with_environment(|environment| {
            for (name, table) in &self.tables {
                queue.check_owns(&table.queue)?;
                environment.read(name, table)?;
            }
            declare(environment, self.constants, &self.functions)
        });
        complete.source()
    }
}

/// [`Expression::iota`].
pub fn iota(queue: &Queue, shape: &[u64], scalar: ScalarType) -> Result<RawSource> {
    Expression::<bool>::iota_of(queue, shape, scalar).source()
}

pub struct UsersOperator {
    pub name: String,
    pub value: ElementType,
    pub accumulator: ElementType,
    pub output: ElementType,
    pub combine: String,
    pub lift: Option<String>,
    pub finish: Option<String>,
    pub identity: Option<String>,
    pub seed: Option<String>,
    pub commutes: bool,
    pub constants: Vec<Constant>,
    pub functions: String,
}

impl UsersOperator {
    pub fn spec(self) -> Result<Spec> {
        let mut operator = Untyped::of_types(self.name, self.value, self.accumulator, self.output)
            .for_users()
            .combine(self.combine);
        let setters: [fn(Untyped, String) -> Untyped; 4] =
            [Untyped::lift, Untyped::finish, Untyped::identity, Untyped::seed];
        for (set, body) in
            setters.into_iter().zip([self.lift, self.finish, self.identity, self.seed])
        {
            if let Some(body) = body {
                operator = set(operator, body);
            }
        }
        if self.commutes {
            operator = operator.commutative();
        }
        operator
            .with_environment(|environment| declare(environment, self.constants, &self.functions))
            .spec()
    }
}
