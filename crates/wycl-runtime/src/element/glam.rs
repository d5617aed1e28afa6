//! glam's types, each of which is held as the array that it converts to.

use glam::{
    BVec2, BVec3, BVec3A, BVec4, BVec4A, IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, Quat, UVec2, UVec3,
    UVec4, Vec2, Vec3, Vec3A, Vec4,
};

use super::{Element, ElementType, Owned, Sealed, Value, ValueKind, ValueType};

macro_rules! values {
    ($($rust:ident: $kind:ident [$item:ty; $len:literal], $to_array:expr;)*) => {$(
        impl Value for $rust {
            type Form = Owned;

            fn value_type() -> ValueType {
                let mut ty = ValueType::array(ValueKind::$kind, <$item>::value_type(), $len);
                ty.element.size = size_of::<Self>() as u32;
                ty
            }

            fn push_scalars(&self, bits: &mut Vec<u64>) {
                $to_array(*self).push_scalars(bits);
            }
        }
    )*};
}

macro_rules! elements {
    ($to_array:ident, $from_array:ident($($by:tt)?): $($rust:ident: $kind:ident [$item:ty; $len:literal]),*) => {
        elements!(@each $to_array, $from_array, [$($by)?], $($rust $kind [$item; $len])*);
    };
    (@each $to_array:ident, $from_array:ident, $by:tt, $($rust:ident $kind:ident [$item:ty; $len:literal])*) => {$(
        values!($rust: $kind [$item; $len], |own: Self| own.$to_array(););

        impl Sealed for $rust {}

        impl Element for $rust {
            fn element_type() -> ElementType {
                Self::value_type().element
            }

            fn write_bytes(&self, bytes: &mut [u8]) {
                self.$to_array().write_bytes(bytes);
            }

            fn read_bytes(bytes: &[u8]) -> Self {
                Self::$from_array(elements!(@pass $by Element::read_bytes(bytes)))
            }
        }
    )*};
    (@pass [$($by:tt)?] $array:expr) => { $($by)? $array };
}

elements!(to_array, from_array():
    Vec2: Vector [f32; 2], Vec3: Vector [f32; 3], Vec3A: Vector [f32; 3], Vec4: Vector [f32; 4],
    IVec2: Vector [i32; 2], IVec3: Vector [i32; 3], IVec4: Vector [i32; 4],
    UVec2: Vector [u32; 2], UVec3: Vector [u32; 3], UVec4: Vector [u32; 4],
    Quat: Quaternion [f32; 4]
);

elements!(to_cols_array_2d, from_cols_array_2d(&):
    Mat2: Matrix [Vec2; 2], Mat3: Matrix [Vec3; 3], Mat4: Matrix [Vec4; 4]
);

values! {
    BVec2: Vector [bool; 2], <[bool; 2]>::from;
    BVec3: Vector [bool; 3], <[bool; 3]>::from;
    BVec3A: Vector [bool; 3], <[bool; 3]>::from;
    BVec4: Vector [bool; 4], <[bool; 4]>::from;
    BVec4A: Vector [bool; 4], <[bool; 4]>::from;
}
