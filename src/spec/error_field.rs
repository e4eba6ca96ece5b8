//! Errors as a spec writes them: a name, a list, or one of those for each API.

use super::containers::Several;
use super::decode::{Decode, Decoder};
use super::diagnostic::quote;
use super::expression::{Evaluated, Lookup, to_text};
use super::form::Form;
use super::record::records;
use super::scalars::{NoNames, Word};
use super::words::Api;
use super::yaml::{YamlKind, YamlNode};
use super::{Diagnostic, ErrorCode};

/// The name of an error, or a `{{ }}` that gives one or a list.
#[derive(Clone, Debug)]
pub struct ErrorName(Word);

impl ErrorName {
    pub fn get(&self, scope: &dyn Lookup) -> Evaluated<ErrorCode> {
        self.code(&self.0.get(scope)?)
    }

    fn all(&self, scope: &dyn Lookup) -> Evaluated<Vec<ErrorCode>> {
        if let Word::Template(formula) = &self.0
            && let value = formula.value(scope)?
            && value.as_object().is_some()
        {
            let names = value.try_iter().into_iter().flatten();
            return names.map(|name| self.code(&to_text(&name))).collect();
        }
        Ok(vec![self.get(scope)?])
    }

    fn code(&self, name: &str) -> Evaluated<ErrorCode> {
        let unknown =
            || Diagnostic::new(self.0.span(), format!("unknown CUDA error {}", quote(name)));
        ErrorCode::from_name(name).ok_or_else(|| unknown().suggest(name, ErrorCode::names()).into())
    }
}

impl Decode for ErrorName {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let name = Self(Word::decode(node, decoder)?);
        if let Some(word) = name.0.plain() {
            decoder.check_word(word, name.get(&NoNames))?;
        }
        Some(name)
    }

    fn form() -> Form {
        Form::Scalar("error")
    }
}

records! {
    ErrorsByApi {
        /// On the runtime API; success if it is left out.
        runtime: Several<ErrorName>,
        /// On the driver API; success if it is left out.
        driver: Several<ErrorName>,
    }
}

/// The results that a step accepts.
#[derive(Clone, Debug)]
pub struct Errors(ErrorsByApi);

impl Errors {
    pub fn get(&self, api: Api, scope: &dyn Lookup) -> Evaluated<Vec<ErrorCode>> {
        let names = match api {
            Api::Runtime => &self.0.runtime.0,
            Api::Driver => &self.0.driver.0,
        };
        let lists: Evaluated<Vec<_>> = names.iter().map(|name| name.all(scope)).collect();
        Ok(lists?.concat())
    }
}

impl Decode for Errors {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        let by_api = match node.kind {
            YamlKind::Map(_) => ErrorsByApi::decode(node, decoder)?,
            _ => Several::decode(node, decoder).map(|names| ErrorsByApi {
                runtime: names.clone(),
                driver: names,
            })?,
        };
        if by_api.runtime.0.is_empty() && by_api.driver.0.is_empty() {
            return decoder.fail_at(node.span, "no error is named", "`none` means success");
        }
        Some(Self(by_api))
    }

    fn form() -> Form {
        Form::Either(vec![Several::<ErrorName>::form(), ErrorsByApi::form()])
    }
}
