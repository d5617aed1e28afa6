use std::hash::{Hash, Hasher};

use wycl_runtime::Result;
use wycl_runtime::internal::{
    Binding, ElementType, Environment, Extension, Hooks, Job, Scope, Shader, Site,
};
use wycl_shaders::group as wgsl;

use crate::engine::add_tree;
use crate::operator::Spec;
use crate::planner::tree_bytes;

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
        let mut scope = Scope::default();
        scope.push(wgsl::MEMBER);
        let mut takes_init = false;
        match &self.algorithm {
            Algorithm::Broadcast(element) => {
                shader.expose(user, element);
                shader.alias(&mut scope, "Item", element);
                shader.share(&mut scope, element);
                scope.push(wgsl::BROADCAST);
            }
            Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) => {
                shader.expose(user, &operator.value);
                shader.expose(user, &operator.output);
                scope.import_scope("op_", &operator.declare(shader, false)?);
                add_tree(shader, &mut scope, operator, group_size, group_size);
                scope.push(wgsl::FOLD_FOR_ALL);
                let mut files = wgsl::REDUCE;
                if let Algorithm::Joint(_, accessor) = &self.algorithm {
                    scope.import_from(user, "load", &format!("{accessor}_load"));
                    scope.import_from(user, "len", &format!("{accessor}_len"));
                    scope.flag("IN_ORDER", !operator.commutes);
                    files = wgsl::JOINT;
                }
                takes_init = operator.bodies.seed.is_some();
                files[..1 + usize::from(takes_init)].iter().for_each(|&file| scope.push(file));
            }
        }
        let prefix = shader.add(scope)?;
        user.import(&self.name, prefix.clone() + "run");
        if takes_init {
            user.import(self.name.clone() + "_init", prefix.clone() + "run_init");
        }
        Ok(Hooks { begin: Some(prefix + "begin"), end: None })
    }

    fn bind(
        &mut self,
        _: &mut Job,
        _: Site,
        _: &mut Vec<Binding>,
        constants: &mut Vec<u8>,
    ) -> Result<()> {
        if let Algorithm::Reduce(operator) | Algorithm::Joint(operator, _) = &self.algorithm {
            operator.append_constants(constants);
        }
        Ok(())
    }
}
