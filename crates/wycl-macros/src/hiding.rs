//! The checks that a method which the device finds by its name is the one that Rust calls. `wycl-device` explains them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Path, Type};

use crate::translator::{Translator, name_number, wrap};

/// The trait by which a type says how its method `name` takes `self`. If that `is_lent`, it says whether mutably.
pub(crate) fn takes_self(root: &Path, name: &Ident, is_lent: Option<bool>) -> TokenStream {
    let how = match is_lent {
        None => quote!(Moved),
        Some(true) => quote!(Lent),
        Some(false) if name == "cmp" || name == "partial_cmp" => quote!(Compared),
        Some(false) => quote!(Shared),
    };
    let number = name_number(name);
    quote!(#root::hiding::TakesSelf<#number, #root::hiding::#how>)
}

/// A statement that compiles only if `own::name` is the function of that trait, and no inherent one.
pub(crate) fn is_of_trait(root: &Path, own: &Type, of_trait: &Path, name: &Ident) -> TokenStream {
    quote_spanned!(name.span()=> #root::the_one_that_the_device_has(<#own as #of_trait>::#name, <#own>::#name);)
}

impl Translator<'_> {
    /// Has rustc refuse a call of `name` on `receiver`, if another method hides the device's.
    pub(crate) fn demand_unhidden(&mut self, receiver: &mut Expr, is_place: bool, name: &Ident) {
        let (number, span) = (name_number(name), name.span());
        let probe = quote_spanned! {span=> |turns| {
            trait RenameThisMethodSinceAnotherHidesIt: Sized {
                fn #name(self) {}
            }
            impl<T> RenameThisMethodSinceAnotherHidesIt for T {}
            // With one such trait, rustc would say of a misspelt method that it "is available here".
            {
                trait _IgnoreTheseTwoTraits: Sized {
                    fn #name(self) {}
                }
                impl<T> _IgnoreTheseTwoTraits for T {}
            }
            let (first, second, third) = turns.earlier();
            (first.#name(), second.#name(), third.#name());
        }};
        if is_place {
            let check = quote_spanned!(span=> __wycl::hiding::unhidden_in_place::<#number, _>(&#receiver, #probe););
            self.checks.push(check);
        } else {
            wrap(
                receiver,
                0,
                |span, inner| quote_spanned!(span=> __wycl::hiding::unhidden::<#number, _>(#inner, #probe)),
            );
        }
    }
}
