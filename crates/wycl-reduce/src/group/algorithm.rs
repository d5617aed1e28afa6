use std::hash::{Hash, Hasher};

use wycl_engine::internal::{Spec, declare_tree, tree_bytes};
use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, ElementType, Environment, Extension, Hooks, Job, ScalarType, Scope, Shader,
    Signature, Site,
};
use wycl_shaders::group as wgsl;

/// The scope of `group/reduce.wgsl` for `operator`.
pub(super) fn reducing<'a>(
    shader: &mut Shader,
    operator: &Spec,
    group_size: u32,
) -> Result<Scope<'a>> {
    let mut scope = Scope::of(wgsl::REDUCE);
    scope.set("GROUP_SIZE", group_size);
    scope.set("IN_ORDER", !operator.commutes);
    declare_tree(shader, &mut scope, operator, 1);
    operator.declare(shader, &mut scope, false)?;
    Ok(scope)
}

#[derive(Hash)]
pub(super) enum Algorithm {
    Fold(Spec, Verb, Over),
    Broadcast(ElementType),
    /// Within a sub-group.
    Select(ElementType),
}

/// What a fold gives each invocation.
#[derive(Clone, Copy, PartialEq, Hash)]
#[allow(missing_docs)]
pub enum Verb {
    Reduce,
    InclusiveScan,
    ExclusiveScan,
}

/// What an algorithm folds.
#[derive(Clone, PartialEq, Hash)]
#[allow(missing_docs)]
pub enum Over {
    /// A value of each invocation.
    Group,
    SubGroup,
    /// The elements of the accessor `from`, or the truth of a `predicate` on each. A scan writes `to` another.
    Accessor {
        from: String,
        predicate: Option<String>,
        to: Option<String>,
    },
}

/// A group algorithm under the user's name for it.
pub(super) struct GroupFunction {
    name: String,
    algorithm: Algorithm,
}

impl GroupFunction {
    pub(super) fn claim(
        environment: &mut Environment,
        name: &str,
        algorithm: Algorithm,
    ) -> Result<Box<dyn Extension>> {
        environment.claim(name, &["_init"])?;
        match &algorithm {
            Algorithm::Fold(operator, ..) => operator.check_size()?,
            Algorithm::Select(element) => element.check_size()?,
            Algorithm::Broadcast(_) => {}
        }
        Ok(Box::new(Self { name: name.into(), algorithm }))
    }

    fn declare_fold<'a>(
        &'a self,
        shader: &mut Shader,
        user: &mut Scope<'a>,
        (operator, verb, over): (&Spec, Verb, &'a Over),
        (prologue, group_size): (&str, u32),
    ) -> Result<Hooks> {
        let mut scope = if let Over::SubGroup = over {
            let mut scope = Scope::of(wgsl::SUB_GROUP);
            operator.declare(shader, &mut scope, false)?;
            scope.import("shuffle", declare_shuffle(shader, &operator.accumulator)?);
            scope
        } else {
            let mut scope = reducing(shader, operator, group_size)?;
            scope.export("begin");
            scope
        };
        scope.set("IS_EXCLUSIVE", verb == Verb::ExclusiveScan);
        let (index, value, output) = (&ScalarType::U32.into(), &operator.value, &operator.output);
        let (functions, mut parameters, result) = match (over, verb) {
            (Over::Accessor { .. }, Verb::Reduce) => {
                (["joint", "joint_init"], vec![index; 2], output)
            }
            (Over::Accessor { .. }, _) => {
                (["joint_scan", "joint_scan_init"], vec![index; 3], index)
            }
            (_, Verb::Reduce) => (["reduce", "reduce_init"], vec![value], output),
            _ => (["scan", "scan_init"], vec![value], output),
        };
        if let Over::Accessor { from, predicate, to } = over {
            shader.has_open_loops = true;
            scope.import_from(user, "accessor_len", &format!("{from}_len"));
            let mut take = |name, function: String, signature: Signature<'_>| {
                shader.import_back(&mut scope, name, user, &function, signature);
            };
            to.iter().for_each(|to| {
                take("accessor_store", format!("{to}_store"), (&[index, output], None))
            });
            if let Some(predicate) = predicate {
                let test = format!("wycl_private_test_{}", self.name);
                let header = format!("fn {test}(wycl_index: u32) -> bool");
                let element = format!("let x = {from}_load(wycl_index);");
                // The element hides a constant of its name.
                let constants =
                    prologue.split_inclusive("; ").filter(|line| !line.starts_with("let x ="));
                user.push_function(
                    "predicate",
                    &header,
                    &(constants.collect::<String>() + &element),
                    predicate,
                );
                scope.import("accessor_load", test);
            } else {
                take("accessor_load", format!("{from}_load"), (&[index], Some(value)));
            }
        }
        let takes_init =
            operator.takes_init() && !matches!(over, Over::Accessor { predicate: Some(_), .. });
        let functions = &functions[..1 + usize::from(takes_init)];
        functions.iter().for_each(|function| scope.export(function));
        let prefix = shader.add(scope)?;
        shader.expose(user, value);
        shader.expose(user, output);
        for (suffix, function) in ["", "_init"].into_iter().zip(functions) {
            let name = self.name.clone() + suffix;
            shader.import_function(
                user,
                &name,
                prefix.clone() + function,
                (&parameters, Some(result)),
            );
            parameters.push(output);
        }
        Ok(Hooks { begin: (!matches!(over, Over::SubGroup)).then(|| prefix + "begin"), end: None })
    }
}

/// Declares `fn(value: T, lane: u32) -> T`, which gives the value of that lane, and returns its name.
fn declare_shuffle(shader: &mut Shader, element: &ElementType) -> Result<String> {
    let mut body = String::new();
    for (path, scalar) in element.scalars_of("") {
        let halves: &[_] = if scalar.size() == 8 { &[".lo", ".hi"] } else { &[""] };
        body.extend(halves.iter().map(|half| match scalar {
            ScalarType::Bool => {
                format!("taken{path} = subgroupShuffle(u32(value{path}), lane) != 0u; ")
            }
            _ => format!("taken{path}{half} = subgroupShuffle(value{path}{half}, lane); "),
        }));
    }
    let mut scope = Scope::default();
    shader.alias(&mut scope, "Item", element);
    scope.push(format!(
        "fn shuffle(value: Item, lane: u32) -> Item {{ var taken: Item; {body}return taken; }}"
    ));
    Ok(shader.add(scope)? + "shuffle")
}

impl Extension for GroupFunction {
    fn hash(&self, mut state: &mut dyn Hasher) {
        ("group function", &self.name, &self.algorithm).hash(&mut state);
    }

    fn local_bytes(&self, group_size: u32) -> u64 {
        match &self.algorithm {
            Algorithm::Fold(_, _, Over::SubGroup) | Algorithm::Select(_) => 0,
            Algorithm::Fold(operator, ..) => {
                tree_bytes(group_size, operator.accumulator.shader_stride()).into()
            }
            Algorithm::Broadcast(element) => element.shader_stride().into(),
        }
    }

    fn needs_nd_range(&self) -> bool {
        true
    }

    fn collective_name(&self) -> Option<&str> {
        (self.local_bytes(1) > 0).then_some(&self.name)
    }

    fn varying_name(&self) -> Option<&str> {
        let varies = match &self.algorithm {
            Algorithm::Fold(_, verb, Over::Group) => *verb != Verb::Reduce,
            Algorithm::Fold(_, _, over) => *over == Over::SubGroup,
            Algorithm::Select(_) | Algorithm::Broadcast(_) => false,
        };
        varies.then_some(&self.name)
    }

    fn declare<'a>(
        &'a self,
        shader: &mut Shader,
        user: &mut Scope<'a>,
        prologue: &str,
        group_size: u32,
    ) -> Result<Hooks> {
        let (element, function, begin) = match &self.algorithm {
            Algorithm::Fold(operator, verb, over) => {
                return self.declare_fold(
                    shader,
                    user,
                    (operator, *verb, over),
                    (prologue, group_size),
                );
            }
            Algorithm::Select(element) => (element, declare_shuffle(shader, element)?, None),
            Algorithm::Broadcast(element) => {
                let mut scope = Scope::of(wgsl::BROADCAST);
                shader.alias(&mut scope, "Item", element);
                shader.share(&mut scope, element);
                ["broadcast", "begin"].into_iter().for_each(|function| scope.export(function));
                let prefix = shader.add(scope)?;
                (element, prefix.clone() + "broadcast", Some(prefix + "begin"))
            }
        };
        shader.import_function(
            user,
            &self.name,
            function,
            (&[element, &ScalarType::U32.into()], Some(element)),
        );
        Ok(Hooks { begin, end: None })
    }

    fn bind(&mut self, _: &mut Job, _: Site, arguments: &mut Arguments) -> Result<()> {
        if let Algorithm::Fold(operator, ..) = &self.algorithm {
            operator.append_constants(arguments);
        }
        Ok(())
    }
}
