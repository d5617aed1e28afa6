//! The elements of a kernel's accessors and their parts, atomics, and reduction variables.

use std::rc::Rc;

use wycl_runtime::Value as _;
use wycl_runtime::internal::{Access, Handle, Holding, Part, Reach, ValueType};

use super::facts::{Extent, Facts, Id};
use super::kernel::Deeds;
use super::places::{Items, OUT_OF_BOUNDS, Slice};
use super::{Flow, Lowering, Operand, Value};
use crate::tree::Op;

/// The ids that an element's indices are, if they are all of the item's and so name an element of its own.
type Owner = Option<Vec<Id>>;

/// A captured accessor or reduction variable.
pub(super) struct AccessorUse {
    pub(super) handle: Handle,
    pub(super) spelling: String,
    pub(super) item: ValueType,
    pub(super) reach: Reach,
    /// That of its first store.
    owner: Option<Owner>,
}

/// An element of an accessor, or a part of one.
#[derive(Clone)]
pub(super) struct Stored {
    accessor: usize,
    /// The element's index or coordinates, and then each index in its path that is found at run time.
    indices: Vec<Value>,
    path: Vec<Option<u32>>,
    owner: Owner,
    /// Whether it stands for a `&`, and not for a `&mut`.
    pub(super) is_shared: bool,
    pub(super) ty: ValueType,
}

impl AccessorUse {
    pub(super) fn new(label: &'static str, handle: &Handle, item: ValueType) -> Self {
        let reach = Reach { label, ..Reach::default() };
        Self { handle: handle.clone(), spelling: handle.spelling(), item, reach, owner: None }
    }

    pub(super) fn is_local(&self) -> bool {
        matches!(self.handle.holding, Holding::Local(_))
    }

    pub(super) fn access(&self) -> Access {
        match self.handle.holding {
            Holding::Flat(access)
            | Holding::Limited(access)
            | Holding::Strided(access)
            | Holding::Local(access) => access,
            Holding::Variable => Access::Read,
        }
    }

    /// The name of the function for a part of an element, which the runtime is then to declare.
    pub(super) fn function(
        &mut self,
        path: &[Option<u32>],
        is_stored: bool,
        owner: &Owner,
    ) -> String {
        let part = Part { path: path.into(), is_stored };
        let name = self.spelling.clone() + &part.suffix();
        if !self.reach.parts.contains(&part) {
            self.reach.parts.push(part);
        }
        if is_stored {
            self.reach.may_race |=
                owner.is_none() || self.owner.get_or_insert_with(|| owner.clone()) != owner;
        }
        name
    }
}

impl Stored {
    /// Field or item `n`.
    pub(super) fn part(&self, n: u32) -> Self {
        Self {
            path: [&self.path[..], &[Some(n)]].concat(),
            ty: self.ty.part(n).clone(),
            ..self.clone()
        }
    }

    /// The item at an `index` that is in range.
    pub(super) fn item(&self, index: Value) -> Self {
        let mut item = Self { ty: self.ty.part(0).clone(), ..self.clone() };
        item.path.push(None);
        item.indices.push(index);
        item
    }

    /// The same place, as a function sees it that gets each index through `pass`.
    pub(super) fn passed(
        &self,
        is_shared: bool,
        pass: impl FnMut(Value) -> Flow<Value>,
    ) -> Flow<Rc<Self>> {
        let indices = self.indices.iter().cloned().map(pass).collect::<Flow<_>>()?;
        Ok(Self { indices, is_shared, ..self.clone() }.into())
    }

    /// All but its indices, which a function that takes it is made for.
    pub(super) fn outline(&self) -> String {
        format!("{:?}", (self.accessor, &self.path, &self.owner))
    }

    fn arguments(&self) -> String {
        self.indices.iter().map(|index| index.text.clone() + ", ").collect()
    }
}

impl Lowering {
    /// What a kernel sees of its accessor with that `number`.
    pub(super) fn accessor(&mut self, number: usize) -> Operand {
        let own = &self.kernel.accessors[number];
        if own.handle.holding == Holding::Variable {
            return Operand::Reducer(number);
        }
        let items = Items::Accessor(number, own.access() == Access::Write);
        Operand::Slice(Rc::new(Slice {
            items,
            start: None,
            len: self.extent(Extent { accessor: number, axis: None }),
        }))
    }

    fn extent(&mut self, extent: Extent) -> Value {
        let own = &mut self.kernel.accessors[extent.accessor];
        let (shape, spelling) = (&own.handle.shape, &own.spelling);
        if own.is_local() {
            let len = extent.axis.map_or(shape.iter().product(), |axis| shape[axis as usize]);
            return self.integer(&usize::value_type(), len.into());
        }
        let text = extent
            .axis
            .map_or(format!("{spelling}_len()"), |axis| format!("{spelling}_shape()[{axis}]"));
        own.reach.uses_shape |= extent.axis.is_some();
        self.learn(
            Value { text, ty: usize::value_type(), known: None },
            Facts { equals: Some(extent), ..Facts::default() },
        )
    }

    pub(super) fn is_known_to_host(&self, Extent { accessor, axis }: Extent) -> bool {
        axis.is_some()
            || !matches!(self.kernel.accessors[accessor].handle.holding, Holding::Limited(_))
    }

    fn axes(&mut self, accessor: usize) -> Vec<Value> {
        let rank = self.kernel.accessors[accessor].handle.shape.len() as u32;
        (0..rank).map(|axis| self.extent(Extent { accessor, axis: Some(axis) })).collect()
    }

    /// The lengths of the axes of an accessor, which must have `rank` of them.
    pub(super) fn shape_of_accessor(&mut self, accessor: usize, rank: u32) -> Flow<Vec<Value>> {
        let (shape, name) = (self.axes(accessor), self.kernel.accessors[accessor].reach.label);
        if shape.len() != rank as usize {
            return self.refuse(format_args!(
                "`{name}` is taken to have the rank {rank}, but has the rank {}",
                shape.len()
            ));
        }
        Ok(shape)
    }

    /// The element at a row-major `index`, with no check.
    pub(super) fn element(&mut self, accessor: usize, index: &Value) -> Operand {
        let mut indices = vec![index.clone()];
        if let Holding::Strided(_) = self.kernel.accessors[accessor].handle.holding {
            let shape = self.axes(accessor);
            for len in shape.iter().skip(1).rev() {
                let parts = [Op::Div, Op::Rem].map(|op| self.wrapping(op, &indices[0], len));
                indices.splice(..1, parts);
            }
            indices.truncate(shape.len());
        }
        self.element_by(accessor, std::slice::from_ref(index), indices)
    }

    /// The element at `coordinates` that have been checked against the shape.
    pub(super) fn element_at(&mut self, accessor: usize, coordinates: &[Value]) -> Operand {
        let holding = self.kernel.accessors[accessor].handle.holding;
        if let Holding::Strided(_) = holding {
            return self.element_by(accessor, coordinates, coordinates.into());
        }
        let shape = self.axes(accessor);
        let index = self.flattened(coordinates, &shape);
        if let Holding::Limited(_) = holding {
            let len = self.extent(Extent { accessor, axis: None });
            let is_within = self.compare(Op::Lt, &index, &len);
            self.check(&is_within, OUT_OF_BOUNDS);
        }
        self.element_by(accessor, coordinates, vec![index])
    }

    /// The element that the user has `named`, and that the runtime finds by `indices`.
    fn element_by(&mut self, accessor: usize, named: &[Value], indices: Vec<Value>) -> Operand {
        let has_all = |ids: &Vec<Id>| {
            (0..self.kernel.dimensions).all(|axis| ids.iter().any(|id| id.axis == axis))
        };
        let owner =
            named.iter().map(|index| self.facts(index).id).collect::<Owner>().filter(has_all);
        let own = &self.kernel.accessors[accessor];
        let element = Rc::new(Stored {
            accessor,
            indices,
            path: vec![],
            owner,
            is_shared: false,
            ty: own.item.clone(),
        });
        if own.access() == Access::Atomic {
            Operand::Atomic(element)
        } else {
            Operand::Stored(element)
        }
    }

    /// A `&` of `place`.
    pub(super) fn shared(&mut self, place: Operand) -> Flow {
        match place {
            Operand::Stored(place) => Ok(self.shared_element(&place)),
            _ => self.settled(place),
        }
    }

    /// That is a copy, unless other invocations may store there before a barrier that it outlives.
    pub(super) fn shared_element(&mut self, place: &Stored) -> Operand {
        let can_change = self.kernel.accessors[place.accessor].access() == Access::Write;
        if can_change && self.kernel.local_range.is_some() {
            return Operand::Stored(Stored { is_shared: true, ..place.clone() }.into());
        }
        self.load(place).into()
    }

    /// Notes a load or a store, which a later barrier must order if the accessor is a buffer that can change.
    pub(super) fn touch(&mut self, accessor: usize) {
        let own = &self.kernel.accessors[accessor];
        self.note(Deeds {
            touches: !own.is_local() && own.access() != Access::Read,
            ..Deeds::default()
        });
    }

    pub(super) fn load(&mut self, place: &Stored) -> Value {
        self.touch(place.accessor);
        let function = self.kernel.accessors[place.accessor].function(&place.path, false, &None);
        let loaded = self.bind(&place.ty, format_args!("{function}({})", place.arguments()));
        self.import(loaded.text, &place.ty)
    }

    pub(super) fn store_in_accessor(&mut self, place: &Stored, value: &Value) {
        self.touch(place.accessor);
        let (value, own) =
            (self.exported(&value.as_type(&place.ty)), &mut self.kernel.accessors[place.accessor]);
        let store = format!(
            "{}({}{value});",
            own.function(&place.path, true, &place.owner),
            place.arguments()
        );
        // A branch would keep the loads that fill a tile from being in flight together.
        if own.is_local() { self.emit(store) } else { self.emit_unless_panicked(store) }
    }

    /// The method `name` of an atomic `element`.
    pub(super) fn atomically(&mut self, name: &str, element: &Stored, values: &[Value]) -> Value {
        self.touch(element.accessor);
        let own = &self.kernel.accessors[element.accessor];
        let arguments = String::from_iter(values.iter().map(|value| value.text.clone() + ", "));
        let (call, is_local) = (
            format!("{}_{name}({}{arguments})", own.spelling, element.arguments()),
            own.is_local(),
        );
        let (old, statement) = if name == "store" {
            (None, call + ";")
        } else {
            let zero = self.zero(&element.ty);
            let old = self.variable(&zero);
            let statement = format!("{} = {call};", old.text);
            (Some(old), statement)
        };
        if is_local {
            self.emit(statement)
        } else {
            self.emit_unless_panicked(statement)
        }
        old.map_or_else(Value::unit, |old| self.bind(&old.ty, &old.text))
    }

    pub(super) fn combine(&mut self, variable: usize, value: &Value) -> Value {
        let AccessorUse { spelling, item, .. } = &self.kernel.accessors[variable];
        let (spelling, value) = (spelling.clone(), value.as_type(item));
        let value = self.exported(&value);
        self.emit(format_args!("{spelling}_combine({value});"));
        Value::unit()
    }
}
