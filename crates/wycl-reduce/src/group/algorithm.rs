use std::hash::{Hash, Hasher};

use wycl_engine::internal::{Spec, declare_tree, tree_bytes};
use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, ElementType, Environment, Extension, Hooks, Job, Scope, Shader, Site,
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
    Reduce(Spec),
    /// With the accessor's name.
    Joint(Spec, String),
    Broadcast(ElementType),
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
        if let Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) = &algorithm {
            operator.check_size()?;
        }
        Ok(Box::new(Self { name: name.into(), algorithm }))
    }
}

impl Extension for GroupFunction {
    fn hash(&self, mut state: &mut dyn Hasher) {
        ("group function", &self.name, &self.algorithm).hash(&mut state);
    }

    fn local_bytes(&self, group_size: u32) -> u64 {
        match &self.algorithm {
            Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) => {
                tree_bytes(group_size, operator.accumulator.shader_stride()).into()
            }
            Algorithm::Broadcast(element) => element.shader_stride().into(),
        }
    }

    fn needs_nd_range(&self) -> bool {
        true
    }

    fn declare(&self, shader: &mut Shader, user: &mut Scope<'_>, group_size: u32) -> Result<Hooks> {
        let (mut scope, functions): (_, &[_]) = match &self.algorithm {
            Algorithm::Broadcast(element) => {
                let mut scope = Scope::of(wgsl::BROADCAST);
                shader.expose(user, element);
                shader.alias(&mut scope, "Item", element);
                shader.share(&mut scope, element);
                (scope, &["broadcast"])
            }
            Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) => {
                shader.expose(user, &operator.value);
                shader.expose(user, &operator.output);
                let mut scope = reducing(shader, operator, group_size)?;
                let mut functions = &["reduce", "reduce_init"];
                if let Algorithm::Joint(_, accessor) = &self.algorithm {
                    scope.import_from(user, "accessor_load", &format!("{accessor}_load"));
                    scope.import_from(user, "accessor_len", &format!("{accessor}_len"));
                    functions = &["joint", "joint_init"];
                }
                (scope, &functions[..1 + usize::from(operator.takes_init())])
            }
        };
        functions.iter().chain(&["begin"]).for_each(|function| scope.export(function));
        let prefix = shader.add(scope)?;
        for (suffix, function) in ["", "_init"].into_iter().zip(functions) {
            user.import(self.name.clone() + suffix, prefix.clone() + function);
        }
        Ok(Hooks { begin: Some(prefix + "begin"), end: None })
    }

    fn bind(&mut self, _: &mut Job, _: Site, arguments: &mut Arguments) -> Result<()> {
        if let Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) = &self.algorithm {
            operator.append_constants(arguments);
        }
        Ok(())
    }
}
