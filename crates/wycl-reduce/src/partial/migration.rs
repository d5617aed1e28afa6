//! Migrates the accumulators of older formats. `docs/large-data.md` lists how they differ.

use wycl_engine::internal::builtin::{COMOMENTS, MOMENTS, PEAK, SCALED_PRODUCT, SQUARES};
use wycl_runtime::Element;
use wycl_runtime::internal::{ElementType, Field, Kind, ScalarType};

/// What `format`, which is 1 or 2, had in place of this accumulator.
pub(super) fn former_type(accumulator: &ElementType, format: u32) -> ElementType {
    match &accumulator.kind {
        Kind::Struct(SCALED_PRODUCT, fields) if format == 1 => fields[0].element.clone(),
        Kind::Struct(SCALED_PRODUCT, fields) => {
            ElementType::tuple([fields[0].element.clone(), ScalarType::I64.into()])
        }
        Kind::Struct(SQUARES, _) => Real(accumulator.size).element(),
        Kind::Struct(name, fields) => {
            let is_new = |field: &Field| {
                matches!(*name, MOMENTS | COMOMENTS) && field.name.ends_with("scale")
            };
            let kept = fields.iter().filter(|field| !is_new(field));
            ElementType::packed(
                name,
                kept.map(|field| (field.name, former_type(&field.element, format))),
            )
        }
        Kind::Array(item, len) => ElementType::array(former_type(item, format), *len),
        Kind::Scalar(_) | Kind::NativeF64 => accumulator.clone(),
    }
}

/// Takes a value of the [`former_type`] from the start of `old`, and appends today's form of it to `new`.
pub(super) fn migrate(accumulator: &ElementType, format: u32, old: &mut &[u8], new: &mut Vec<u8>) {
    let mut take = |size: u32| old.split_off(..size as usize).expect("the size is checked");
    match &accumulator.kind {
        Kind::Struct(SCALED_PRODUCT, fields) => {
            let real = Real(fields[0].element.size);
            let (fraction, exponent) = split(read_float(take(real.0)));
            let more = if format == 1 { 0 } else { i64::read_bytes(take(8)) };
            let high = real.upper_half(fraction);
            new.extend([high, fraction - high].map(|part| real.bytes(part)).concat());
            let exponent = exponent.saturating_add(more).clamp(-1 << 57, 1 << 57);
            let words = [exponent & ((1 << 28) - 1), exponent >> 28];
            new.extend(words.map(|word| (word as i32).to_le_bytes()).concat());
        }
        Kind::Struct(PEAK, fields) if format == 1 => {
            let real = Real(fields[0].element.size);
            new.extend(take(real.0));
            new.extend(real.bytes(read_float(take(real.0)) - 1.0));
        }
        Kind::Struct(SQUARES, _) => {
            let real = Real(accumulator.size);
            new.extend(real.as_squares(read_float(take(real.0))));
        }
        Kind::Struct(MOMENTS | COMOMENTS, fields) => {
            let size = former_type(accumulator, format).size;
            new.extend(with_scales(fields, take(size)));
        }
        Kind::Struct(_, fields) => {
            fields.iter().for_each(|field| migrate(&field.element, format, old, new))
        }
        Kind::Array(item, len) => (0..*len).for_each(|_| migrate(item, format, old, new)),
        Kind::Scalar(_) | Kind::NativeF64 => new.extend(take(accumulator.size)),
    }
}

/// The moments or comoments `old` with the scales that end their `fields`, as `scalars/powers.wgsl` has those.
fn with_scales(fields: &[Field], old: &[u8]) -> Vec<u8> {
    let place = |name| {
        let field = fields.iter().find(|field| field.name == name).expect("it has that field");
        field.offset as usize..(field.offset + field.element.size) as usize
    };
    let (real, mut new) = (Real(place("count").len() as u32), old.to_vec());
    let read = |name| read_float(&old[place(name)]);
    for field in fields {
        let [pivot, offset, squares, products] = match field.name {
            "scale" => ["pivot", "offset", "m2", "m2"],
            "x_scale" => ["x", "x_offset", "xx", "xy"],
            "y_scale" => ["y", "y_offset", "yy", "xy"],
            _ => continue,
        };
        // The largest magnitude is not known, but one that keeps these in range serves as well.
        let spread = if read(squares) == 0.0 { read(products) } else { read(squares) };
        let peak = read(pivot).abs().max(read(offset).abs()).max(spread.abs().sqrt());
        let scale = real.scale_for(peak);
        let scaled = [pivot, offset, squares, squares].into_iter();
        for name in scaled.chain((products != squares).then_some(products)) {
            let value = read_float(&new[place(name)]) * scale;
            // Beside a sum that had overflowed, the offset could be NaN.
            let value = if name == offset && !value.is_finite() { 0.0 } else { value };
            new[place(name)].copy_from_slice(&real.bytes(value));
        }
        new.extend(&real.bytes(scale)[real.0 as usize - 4..]);
    }
    new
}

fn read_float(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 { f32::read_bytes(bytes).into() } else { f64::read_bytes(bytes) }
}

/// The float of so many bytes, in which an accumulator computes.
#[derive(Clone, Copy)]
struct Real(u32);

impl Real {
    fn element(self) -> ElementType {
        if self.0 == 4 { ScalarType::F32 } else { ScalarType::F64 }.into()
    }

    fn bias(self) -> i64 {
        if self.0 == 4 { 127 } else { 1023 }
    }

    fn fraction_bits(self) -> u32 {
        if self.0 == 4 { 23 } else { 52 }
    }

    fn bytes(self, value: f64) -> Vec<u8> {
        if self.0 == 4 { (value as f32).to_le_bytes().into() } else { value.to_le_bytes().into() }
    }

    fn upper_half(self, value: f64) -> f64 {
        let dropped = 53 - self.fraction_bits().div_ceil(2);
        if value.is_nan() { value } else { f64::from_bits(value.to_bits() >> dropped << dropped) }
    }

    fn scale_for(self, peak: f64) -> f64 {
        let exponent = (peak.to_bits() >> 52 & 0x7ff) as i64 - 1023;
        f64::from_bits(
            ((1023 + (1 - exponent).clamp(1 - self.bias(), self.bias() - 1)) as u64) << 52,
        )
    }

    /// A sum of squares as `operators/norm.wgsl` has it.
    fn as_squares(self, sum: f64) -> Vec<u8> {
        let (fraction, exponent) = split(sum);
        let field = match sum {
            0.0 => 0,
            _ if sum.is_nan() => 4 * self.bias() + 2,
            _ if sum.is_infinite() => 4 * self.bias() + 1,
            _ => exponent + 2 * self.bias() - 1,
        };
        let digits = if sum.is_nan() { 0 } else { fraction.to_bits() << 12 };
        let bits = (field as u64) << self.fraction_bits() | digits >> (64 - self.fraction_bits());
        bits.to_le_bytes()[..self.0 as usize].into()
    }
}

/// The fraction and the exponent. Zero, infinity and NaN are their own fraction.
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
