//! Migrates accumulators of format 1, in which a product of floats was one float, and a logsumexp held
//! the sum of all its terms.

use wycl_engine::internal::builtin::{PEAK, SCALED_PRODUCT};
use wycl_runtime::Element;
use wycl_runtime::internal::{ElementType, Kind};

/// What format 1 had in place of this accumulator.
pub(super) fn former_type(accumulator: &ElementType) -> ElementType {
    match &accumulator.kind {
        Kind::Struct(SCALED_PRODUCT, fields) => fields[0].element.clone(),
        Kind::Struct(name, fields) => ElementType::packed(
            name,
            fields.iter().map(|field| (field.name, former_type(&field.element))),
        ),
        Kind::Array(item, len) => ElementType::array(former_type(item), *len),
        Kind::Scalar(_) | Kind::NativeF64 => accumulator.clone(),
    }
}

/// Takes a value of the [`former_type`] from the start of `old`, and appends today's form of it to `new`.
pub(super) fn migrate(accumulator: &ElementType, old: &mut &[u8], new: &mut Vec<u8>) {
    let mut take = |element: &ElementType| {
        old.split_off(..element.size as usize).expect("the size is checked")
    };
    match &accumulator.kind {
        Kind::Struct(SCALED_PRODUCT, fields) => {
            let (fraction, exponent) = split(read_float(take(&fields[0].element)));
            write_float(fraction, &fields[0].element, new);
            new.extend(exponent.to_le_bytes());
        }
        Kind::Struct(PEAK, fields) => {
            new.extend(take(&fields[0].element));
            write_float(read_float(take(&fields[1].element)) - 1.0, &fields[1].element, new);
        }
        Kind::Struct(_, fields) => {
            fields.iter().for_each(|field| migrate(&field.element, old, new))
        }
        Kind::Array(item, len) => (0..*len).for_each(|_| migrate(item, old, new)),
        Kind::Scalar(_) | Kind::NativeF64 => new.extend(take(accumulator)),
    }
}

fn read_float(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 { f32::read_bytes(bytes).into() } else { f64::read_bytes(bytes) }
}

fn write_float(value: f64, element: &ElementType, bytes: &mut Vec<u8>) {
    match element.size {
        4 => bytes.extend((value as f32).to_le_bytes()),
        _ => bytes.extend(value.to_le_bytes()),
    }
}

/// The fraction and the exponent, as `product.wgsl` has them.
fn split(value: f64) -> (f64, i64) {
    if value.is_subnormal() {
        let (fraction, exponent) = split(value * 2f64.powi(64));
        return (fraction, exponent - 64);
    }
    let exponent =
        if value.is_normal() { (value.to_bits() >> 52 & 0x7ff) as i64 - 1023 } else { 0 };
    (f64::from_bits(value.to_bits().wrapping_add_signed(-exponent << 52)), exponent)
}

#[test]
fn floats_are_split_exactly() {
    let cases = [
        (-6.0, (-1.5, 2)),
        (f64::MAX, (2.0 - f64::EPSILON, 1023)),
        (5e-324, (1.0, -1074)),
        (0.0, (0.0, 0)),
    ];
    cases.into_iter().for_each(|(value, parts)| assert_eq!(split(value), parts));
}
