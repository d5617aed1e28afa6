//! Every built-in operator on every scalar type, each with its rule, through the untyped engine.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Float, Integer, Scalar, bf16, f16};
use wycl_engine::internal::{Call, Operands, Spec, describe};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{ElementType, RawBuffer};

use crate::harness::{Checked, Failure, IS_REHEARSAL};
use crate::reference::{Number, Rule, Type, decode};

#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) rule: Rule,
    pub(crate) skips_nan: bool,
    element: ElementType,
    spec: wycl::Result<Spec>,
}

/// Elements on the host, and their bytes.
pub(crate) struct Sample {
    pub(crate) numbers: Vec<Number>,
    pub(crate) bytes: Vec<u8>,
}

impl Subject {
    pub(crate) fn new<T: Scalar>(name: &str, rule: Rule, operator: impl Operator<T>) -> Self {
        let (ty, element, spec) = (Type::of::<T>(), T::element_type(), describe(&operator));
        Self {
            name: format!("{} {name}", T::NAME),
            ty,
            rule,
            skips_nan: name.contains("skipping"),
            element,
            spec,
        }
    }

    pub(crate) fn spec(&self) -> wycl::Result<Spec> {
        self.spec.clone()
    }

    pub(crate) fn needs_elements(&self) -> bool {
        matches!(self.rule, Rule::Extreme { .. } | Rule::Arg { .. } | Rule::First | Rule::Last)
    }

    pub(crate) fn takes_empty_segments(&self) -> bool {
        !matches!(self.rule, Rule::First | Rule::Last)
    }

    pub(crate) fn sample(&self, len: usize, harsh: bool, rng: &mut Rng) -> Sample {
        self.sample_of(&self.rule.sample(self.ty, len, harsh, rng))
    }

    pub(crate) fn sample_of(&self, bits: &[u64]) -> Sample {
        let bytes = bits
            .iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(self.ty.size))
            .collect();
        Sample { numbers: bits.iter().map(|&bits| self.ty.read(bits)).collect(), bytes }
    }

    pub(crate) fn upload(&self, queue: &Queue, sample: &Sample) -> wycl::Result<RawBuffer> {
        let buffer = RawBuffer::zeros(queue, self.element.clone(), sample.numbers.len() as u64)?;
        buffer.write(&sample.bytes)?;
        Ok(buffer)
    }

    /// Tells an error that an adapter without f64 must give from a failure.
    pub(crate) fn excuse(&self, queue: &Queue, error: Error) -> Failure {
        use Rule::{LogSumExp, Mean, Norm1, Norm2, Product, Spread, Sum};
        let computes =
            matches!(self.rule, Sum | Product | Mean | Spread { .. } | Norm1 | Norm2 | LogSumExp);
        let lacks = computes && self.name.starts_with("f64") && !queue.capabilities().f64;
        if lacks && error == Error::F64Unsupported {
            Failure::Lacks("f64 arithmetic")
        } else {
            error.into()
        }
    }

    /// Reduces `operands`, whose outputs should be the folds of `groups`.
    pub(crate) async fn check(
        &self,
        queue: &Queue,
        operands: Operands,
        groups: &[Vec<Number>],
        context: &str,
    ) -> Checked {
        let pending = Call::new(operands, Reducing::by(self.spec()?))
            .download(|_, bytes: &[u8]| Ok(bytes.to_vec()))
            .map_err(|mistake| self.excuse(queue, mistake.into()))?;
        self.judge(&pending.await?, groups, context)
    }

    pub(crate) fn judge(&self, results: &[u8], groups: &[Vec<Number>], context: &str) -> Checked {
        if IS_REHEARSAL.get() {
            return Ok(());
        }
        let output = self.spec()?.output.clone();
        ensure_eq!(results.len(), groups.len() * output.size as usize);
        for (n, (bytes, group)) in results.chunks(output.size as usize).zip(groups).enumerate() {
            self.judge_one(bytes, group, 0, &|| format!("{context}, output {n}"))?;
        }
        Ok(())
    }

    /// Holds one result to the fold of `group`, whose first element has the index `first`.
    pub(crate) fn judge_one(
        &self,
        bytes: &[u8],
        group: &[Number],
        first: u64,
        context: &dyn Fn() -> String,
    ) -> Checked {
        let counts = |(_, value): &(u64, Number)| !(self.skips_nan && value.float().is_nan());
        let elements: Vec<_> = (first..).zip(group.iter().copied()).filter(counts).collect();
        let found = decode(&self.spec()?.output, bytes);
        if let Err(expected) = self.rule.judge(self.ty, &elements, &found) {
            let (start, len) = (&group[..group.len().min(8)], group.len());
            ensure!(
                false,
                "{}: expected {expected}, found {found:?}, from {len} elements {start:?}…",
                context()
            );
        }
        Ok(())
    }
}

fn for_any<T: Scalar>() -> Vec<Subject> {
    let arg = |largest, last, with_value| Rule::Arg { largest, last, with_value };
    vec![
        Subject::new::<T>("sum", Rule::Sum, Sum),
        Subject::new::<T>("product", Rule::Product, Product),
        Subject::new::<T>("min", Rule::Extreme { largest: false }, Min),
        Subject::new::<T>("max", Rule::Extreme { largest: true }, Max),
        Subject::new::<T>("any", Rule::Any, Any),
        Subject::new::<T>("all", Rule::All, All),
        Subject::new::<T>("argmax", arg(true, false, true), ArgMax),
        Subject::new::<T>("argmin, last tie", arg(false, true, true), ArgMin.last()),
        Subject::new::<T>("argmin index", arg(false, false, false), ArgMin.index_only()),
        Subject::new::<T>("mean", Rule::Mean, Mean),
        Subject::new::<T>("variance", Rule::Spread { ddof: 0, root: false }, Variance),
        Subject::new::<T>(
            "sample deviation",
            Rule::Spread { ddof: 1, root: true },
            StandardDeviation.ddof(1),
        ),
        Subject::new::<T>("L1 norm", Rule::Norm1, Norm1),
        Subject::new::<T>("L2 norm", Rule::Norm2, Norm2),
        Subject::new::<T>("logsumexp", Rule::LogSumExp, LogSumExp),
    ]
}

fn for_integer<T: Integer>() -> Vec<Subject> {
    let mut subjects = for_any::<T>();
    subjects.extend([
        Subject::new::<T>("wrapping sum", Rule::WrappingSum, WrappingSum),
        Subject::new::<T>("bitwise and", Rule::BitAnd, BitAnd),
        Subject::new::<T>("bitwise or", Rule::BitOr, BitOr),
        Subject::new::<T>("bitwise xor", Rule::BitXor, BitXor),
    ]);
    subjects
}

fn for_float<T: Float>() -> Vec<Subject> {
    let last_max = Rule::Arg { largest: true, last: true, with_value: true };
    let mut subjects = for_any::<T>();
    subjects.extend([
        Subject::new::<T>("exact sum", Rule::Exact { mean: false }, ExactSum),
        Subject::new::<T>(
            "exact mean skipping NaN",
            Rule::Exact { mean: true },
            ExactMean.skip_nan(),
        ),
        Subject::new::<T>("sum skipping NaN", Rule::Sum, Sum.skip_nan()),
        Subject::new::<T>("min skipping NaN", Rule::Extreme { largest: false }, Min.skip_nan()),
        Subject::new::<T>("argmax skipping NaN, last tie", last_max, ArgMax.last().skip_nan()),
        Subject::new::<T>("mean skipping NaN", Rule::Mean, Mean.skip_nan()),
        Subject::new::<T>(
            "variance skipping NaN",
            Rule::Spread { ddof: 1, root: false },
            Variance.ddof(1).skip_nan(),
        ),
        Subject::new::<T>("logsumexp skipping NaN", Rule::LogSumExp, LogSumExp.skip_nan()),
    ]);
    subjects
}

/// The operator of [`Rule::Hash`].
pub(crate) fn hash<T: Element>() -> Custom<T, [u32; 2], u32> {
    Custom::new("hash")
        .lift("vec2(31u, value + index.lo)")
        .combine("vec2(a.x * b.x, a.y * b.x + b.y)")
        .identity("vec2(1u, 0u)")
        .finish("acc.y")
}

pub(crate) fn subjects() -> Vec<Subject> {
    let ordered = vec![
        Subject::new::<u32>("hash in order", Rule::Hash, hash()),
        Subject::new::<u8>("hash in order", Rule::Hash, hash()),
        Subject::new::<i16>("first in order", Rule::First, Custom::binary("a")),
        Subject::new::<u64>("last in order", Rule::Last, Custom::binary("b")),
    ];
    let integers = [
        for_integer::<bool>,
        for_integer::<u8>,
        for_integer::<i8>,
        for_integer::<u16>,
        for_integer::<i16>,
    ];
    let wide_integers =
        [for_integer::<u32>, for_integer::<i32>, for_integer::<u64>, for_integer::<i64>];
    let floats = [for_float::<f16>, for_float::<bf16>, for_float::<f32>, for_float::<f64>];
    integers
        .iter()
        .chain(&wide_integers)
        .chain(&floats)
        .flat_map(|subjects| subjects())
        .chain(ordered)
        .collect()
}
