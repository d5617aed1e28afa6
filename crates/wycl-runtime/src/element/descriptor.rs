use std::fmt;
use std::sync::Arc;

/// The scalar types, named as in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ScalarType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

impl ScalarType {
    /// Its bytes in a buffer.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it has NaN and infinities.
    pub fn is_float(self) -> bool {
        matches!(self.widened(), Self::F32 | Self::F64)
    }

    /// Whether it is an integer that can be negative.
    pub fn is_signed_integer(self) -> bool {
        matches!(self.widened(), Self::I32 | Self::I64)
    }

    /// The type that shaders compute in.
    pub fn widened(self) -> Self {
        match self {
            Self::U8 | Self::U16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            Self::F16 | Self::Bf16 => Self::F32,
            wide => wide,
        }
    }
}

impl From<ScalarType> for ElementType {
    fn from(scalar: ScalarType) -> Self {
        Self { kind: Kind::Scalar(scalar), size: scalar.size() }
    }
}

/// An element's layout in a buffer: all that the untyped engine knows of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ElementType {
    /// What it is made of.
    pub kind: Kind,
    /// Its bytes, padding included.
    pub size: u32,
}

/// What an element is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// One number or truth value.
    Scalar(ScalarType),
    /// An `f64` that WGSL sees as its own `f64`, and not as two words.
    NativeF64,
    /// An item type and a length.
    Array(Arc<ElementType>, u32),
    /// A name and fields.
    Struct(&'static str, Arc<[Field]>),
}

/// A member of a struct or tuple.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name in WGSL.
    pub name: &'static str,
    /// Its first byte within the struct.
    pub offset: u32,
    /// Its type.
    pub element: ElementType,
}

impl ElementType {
    /// The name of a struct that WGSL knows by no name.
    pub const TUPLE: &'static str = "Tuple";
    /// The names of a tuple's fields.
    pub const TUPLE_FIELDS: [&'static str; 6] = ["_0", "_1", "_2", "_3", "_4", "_5"];

    /// A struct of `size` bytes.
    pub fn structure(name: &'static str, size: usize, fields: Vec<Field>) -> Self {
        Self { kind: Kind::Struct(name, fields.into()), size: size as u32 }
    }

    /// A tuple of up to six `members`, each a whole number of words, with no padding.
    pub fn tuple(members: impl IntoIterator<Item = Self>) -> Self {
        Self::packed(Self::TUPLE, Self::TUPLE_FIELDS.into_iter().zip(members))
    }

    /// The same for any `members`, with no more padding than their loads need.
    pub fn compact_tuple(members: impl IntoIterator<Item = Self>) -> Self {
        let (mut fields, mut end, mut widest) = (Vec::new(), 0u64, 1);
        for (name, element) in Self::TUPLE_FIELDS.into_iter().zip(members) {
            let offset = end.next_multiple_of(element.alignment());
            (end, widest) = (offset + u64::from(element.size), widest.max(element.alignment()));
            fields.push(Field { name, offset: offset as u32, element });
        }
        Self::structure(Self::TUPLE, end.next_multiple_of(widest) as usize, fields)
    }

    /// An array of `len` items.
    pub fn array(item: Self, len: u32) -> Self {
        Self { size: item.size * len, kind: Kind::Array(Arc::new(item), len) }
    }

    /// Rust's spelling, with structs by their names.
    pub fn name(&self) -> String {
        match &self.kind {
            Kind::Struct(name, _) if *name != Self::TUPLE => (*name).to_owned(),
            Kind::Array(item, len) => format!("[{}; {len}]", item.name()),
            _ => self.to_string(),
        }
    }

    /// The scalar that this is, if it is one.
    pub fn scalar(&self) -> Option<ScalarType> {
        if let Kind::Scalar(scalar) = self.kind { Some(scalar) } else { None }
    }

    /// A struct of `members`, each a whole number of words, with no padding.
    pub fn packed(
        name: &'static str,
        members: impl IntoIterator<Item = (&'static str, Self)>,
    ) -> Self {
        let mut size = 0;
        let place = |(name, element): (_, Self)| {
            size += element.size;
            Field { name, offset: size - element.size, element }
        };
        let fields = members.into_iter().map(place).collect();
        Self { kind: Kind::Struct(name, fields), size }
    }

    /// The same shader type, stored without rounding: whole words, in declaration order.
    pub fn widened(&self) -> Self {
        match &self.kind {
            Kind::Scalar(scalar) => {
                Self { kind: Kind::Scalar(scalar.widened()), size: self.size.max(4) }
            }
            Kind::NativeF64 => self.clone(),
            Kind::Array(item, len) => Self::array(item.widened(), *len),
            Kind::Struct(name, fields) => {
                Self::packed(name, fields.iter().map(|field| (field.name, field.element.widened())))
            }
        }
    }

    /// The scalars of the value at the start of `bytes`, in declaration order and without padding.
    pub(crate) fn scalars_in_order(&self, bytes: &[u8]) -> Vec<u8> {
        match &self.kind {
            Kind::Scalar(_) | Kind::NativeF64 => bytes[..self.size as usize].to_vec(),
            Kind::Array(item, len) => {
                let items = bytes.chunks(item.size as usize).take(*len as usize);
                items.flat_map(|bytes| item.scalars_in_order(bytes)).collect()
            }
            Kind::Struct(_, fields) => {
                let scalars =
                    |field: &Field| field.element.scalars_in_order(&bytes[field.offset as usize..]);
                fields.iter().flat_map(scalars).collect()
            }
        }
    }

    /// The same with `u32` for each `bool`.
    pub(crate) fn without_bools(&self) -> Self {
        self.replacing(ScalarType::Bool, &Kind::Scalar(ScalarType::U32))
    }

    /// The same with WGSL's own `f64` for each `f64`, if that `is_wanted`.
    pub fn with_native_f64(&self, is_wanted: bool) -> Self {
        if is_wanted { self.replacing(ScalarType::F64, &Kind::NativeF64) } else { self.clone() }
    }

    fn replacing(&self, old: ScalarType, new: &Kind) -> Self {
        let kind = match &self.kind {
            Kind::Scalar(scalar) if *scalar == old => new.clone(),
            Kind::Array(item, len) => Kind::Array(Arc::new(item.replacing(old, new)), *len),
            Kind::Struct(name, fields) => {
                let replace =
                    |field: &Field| Field { element: field.element.replacing(old, new), ..*field };
                Kind::Struct(name, fields.iter().map(replace).collect())
            }
            other => other.clone(),
        };
        Self { kind, size: self.size }
    }

    /// Each scalar in it, with the WGSL that reaches that from `value`.
    pub fn scalars_of(&self, value: &str) -> Vec<(String, ScalarType)> {
        match &self.kind {
            Kind::Scalar(scalar) => vec![(value.to_owned(), *scalar)],
            Kind::NativeF64 => vec![],
            Kind::Array(item, len) => {
                (0..*len).flat_map(|n| item.scalars_of(&format!("{value}[{n}]"))).collect()
            }
            Kind::Struct(_, fields) => {
                let within =
                    |field: &Field| field.element.scalars_of(&format!("{value}.{}", field.name));
                fields.iter().flat_map(within).collect()
            }
        }
    }

    /// Whether WGSL sees this as a `vecN`: an array of two to four of its own scalars.
    pub(crate) fn is_vector(&self) -> bool {
        matches!(&self.kind, Kind::Array(item, 2..=4)
            if item.kind == Kind::NativeF64 || (item.scalar().is_some() && item.size <= 4))
    }

    /// Bytes between neighbours in a WGSL array of this type.
    pub fn shader_stride(&self) -> u32 {
        let ShaderLayout { size, align, .. } = self.shader_layout();
        size.next_multiple_of(align)
    }

    /// Whether a WGSL array of this type has the bytes that the host's has.
    pub(crate) fn matches_shader_layout(&self) -> bool {
        self.shader_layout().as_on_host && self.shader_stride() == self.size
    }

    fn shader_layout(&self) -> ShaderLayout {
        match &self.kind {
            Kind::Scalar(_) => {
                ShaderLayout { size: self.size.max(4), align: 4, as_on_host: self.size >= 4 }
            }
            Kind::NativeF64 => ShaderLayout { size: 8, align: 8, as_on_host: true },
            Kind::Array(item, len) => ShaderLayout {
                size: item.shader_stride() * len,
                align: match self.is_vector() {
                    true => item.size.max(4) * len.next_power_of_two(),
                    false => item.shader_layout().align,
                },
                as_on_host: item.matches_shader_layout(),
            },
            Kind::Struct(_, fields) => {
                let mut whole = ShaderLayout { size: 0, align: 4, as_on_host: true };
                for field in fields.iter() {
                    let member = field.element.shader_layout();
                    let offset = whole.size.next_multiple_of(member.align);
                    whole.as_on_host &= member.as_on_host && offset == field.offset;
                    whole.size = offset + member.size;
                    whole.align = whole.align.max(member.align);
                }
                ShaderLayout { size: whole.size.next_multiple_of(whole.align), ..whole }
            }
        }
    }
}

struct ShaderLayout {
    size: u32,
    align: u32,
    as_on_host: bool,
}

/// Rust's spelling, with structs as the tuple of their fields. Stored partial results hold it.
impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Scalar(scalar) => f.write_str(&format!("{scalar:?}").to_ascii_lowercase()),
            Kind::NativeF64 => f.write_str("f64"),
            Kind::Array(item, len) => write!(f, "[{item}; {len}]"),
            Kind::Struct(_, fields) => {
                let members: Vec<_> =
                    fields.iter().map(|field| field.element.to_string()).collect();
                write!(f, "({})", members.join(", "))
            }
        }
    }
}
