use std::mem::offset_of;
use std::sync::Arc;

use half::{bf16, f16};

use super::{Element, ElementType, Field, Kind, ScalarType, Sealed};

macro_rules! scalar {
    ($($rust:ty: $variant:ident, $read:expr;)*) => {$(
        impl Sealed for $rust {}

        impl Element for $rust {
            fn element_type() -> ElementType {
                ScalarType::$variant.into()
            }

            #[inline]
            fn write_bytes(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
            }

            #[inline]
            fn read_bytes(bytes: &[u8]) -> Self {
                $read(&bytes[..size_of::<Self>()])
            }

            fn as_bytes(values: &[Self]) -> Option<&[u8]> {
                Some(bytemuck::cast_slice(values))
            }
        }
    )*};
}

scalar! {
    bool: Bool, |bytes: &[u8]| bytes[0] != 0;
    u8: U8, bytemuck::pod_read_unaligned;
    i8: I8, bytemuck::pod_read_unaligned;
    u16: U16, bytemuck::pod_read_unaligned;
    i16: I16, bytemuck::pod_read_unaligned;
    u32: U32, bytemuck::pod_read_unaligned;
    i32: I32, bytemuck::pod_read_unaligned;
    u64: U64, bytemuck::pod_read_unaligned;
    i64: I64, bytemuck::pod_read_unaligned;
    f16: F16, bytemuck::pod_read_unaligned;
    bf16: Bf16, bytemuck::pod_read_unaligned;
    f32: F32, bytemuck::pod_read_unaligned;
    f64: F64, bytemuck::pod_read_unaligned;
}

impl<T: Element, const N: usize> Sealed for [T; N] {}

impl<T: Element, const N: usize> Element for [T; N] {
    fn element_type() -> ElementType {
        const { assert!(N > 0, "WGSL has no empty arrays") };
        let size = u32::try_from(size_of::<Self>()).unwrap_or(u32::MAX);
        ElementType { kind: Kind::Array(Arc::new(T::element_type()), N as u32), size }
    }

    fn write_bytes(&self, bytes: &mut [u8]) {
        for (index, item) in self.iter().enumerate() {
            item.write_bytes(&mut bytes[index * size_of::<T>()..]);
        }
    }

    fn read_bytes(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::read_bytes(&bytes[index * size_of::<T>()..]))
    }

    fn as_bytes(values: &[Self]) -> Option<&[u8]> {
        T::as_bytes(values.as_flattened())
    }
}

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Element),*> Sealed for ($($member,)*) {}

        impl<$($member: Element),*> Element for ($($member,)*) {
            fn element_type() -> ElementType {
                let fields = vec![$(Field {
                    name: ElementType::TUPLE_FIELDS[$index],
                    offset: offset_of!(Self, $index) as u32,
                    element: $member::element_type(),
                }),*];
                ElementType::structure(ElementType::TUPLE, size_of::<Self>(), fields)
            }

            fn write_bytes(&self, bytes: &mut [u8]) {
                $(self.$index.write_bytes(&mut bytes[offset_of!(Self, $index)..]);)*
            }

            fn read_bytes(bytes: &[u8]) -> Self {
                ($($member::read_bytes(&bytes[offset_of!(Self, $index)..]),)*)
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
