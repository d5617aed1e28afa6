//! What a reduction makes of the groups of `group_by`.

use wycl_engine::internal::{Built, Call, Grouping, Operands, Spec};
use wycl_reduce::internal::Reducing;
use wycl_sort::internal::{Groups, Summary};

use crate::by_key::ByKeys;

/// The summary that an operator gives.
pub struct Folding(pub Spec);

impl Summary for Folding {
    fn of_groups(&self, operands: &Operands, groups: &Groups, skips_nan: bool) -> Built {
        let (source, keys) = (&operands.source, operands.grouping.keys().expect("it has keys"));
        let operator = if skips_nan { self.0.clone().skipping_nan() } else { self.0.clone() };
        if source.shape() != keys.shape() {
            // Rows stay where they are, and go by their groups' numbers.
            operands.masking(&operator).check_count(Some(1))?;
            let numbers =
                groups.inverse(keys.shape(), if keys.limit().is_some() { keys } else { source })?;
            let by_number = ByKeys {
                skips_invalid_keys: true,
                ..ByKeys::new(operator.never_empty(), keys.count())
            };
            return Call::new(operands.clone().by(Grouping::Keys(numbers)), by_number).output(0);
        }
        operator.check_count(Some(1))?;
        let order = &groups.ordered.order;
        let (mut sorted, mut operator) = (source.gathered(order, None)?, operator.never_empty());
        if operator.uses_index {
            operator = operator.indexed(0)?;
            sorted =
                sorted.formula("Value(x, place)", operator.value.clone()).with("place", order).0?;
        }
        let segments = Operands { origin: operands.origin, ..Operands::of(sorted) }
            .by(Grouping::Segments(groups.offsets.clone()));
        Call::new(segments, Reducing::by(operator)).output(0)
    }
}
