//! The JSON Schema of a spec file, for editors.

use serde_json::{Map, Value, json};

use super::ErrorCode;
use super::document::{CaseKeys, FileKeys, SharedKeys};
use super::form::{Field, Form};
use super::record::FieldSet;

pub(super) fn cases_field() -> Field {
    let case = Form::Named("CASE", || {
        let own = CaseKeys::fields().into_iter();
        Form::Record(own.chain(SharedKeys::fields()).collect())
    });
    let cases = Form::List(Box::new(case));
    Field {
        required: true,
        ..Field::optional("cases", "The file's cases.", cases)
    }
}

/// The schema, in which `functions` are the names that a `call` may use.
pub fn schema_with(functions: &[&str]) -> String {
    let function = json!({"anyOf": [{"enum": functions}, template()]});
    let mut definitions = Map::from_iter([("FUNCTION".into(), function)]);
    let fields = FileKeys::fields().into_iter().chain(SharedKeys::fields());
    let fields = fields.chain([cases_field()]).collect();
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A cuspec spec file",
    });
    for (key, value) in object(fields, json!(false), &mut definitions) {
        schema[key] = value;
    }
    schema["patternProperties"] =
        json!({"^x-": {"description": "Ignored; a place for YAML anchors."}});
    schema["definitions"] = definitions.into();
    format!("{schema:#}\n")
}

fn template() -> Value {
    json!({"type": "string", "pattern": "\\{\\{"})
}

fn convert(form: Form, definitions: &mut Map<String, Value>) -> Value {
    match form {
        Form::Scalar("function") => reference("FUNCTION"),
        Form::Scalar("error") => define("ERROR", definitions, |_| {
            let names: Vec<_> = ErrorCode::names().collect();
            json!({"anyOf": [{"enum": names}, {"type": "string"}]})
        }),
        Form::Scalar(_) => json!({"type": ["string", "number", "boolean"]}),
        Form::Words(words) => json!({"anyOf": [{"enum": words}, template()]}),
        Form::List(item) => json!({"type": "array", "items": convert(*item, definitions)}),
        Form::Map(others, fields) => {
            object(fields, convert(*others, definitions), definitions).into()
        }
        Form::Record(fields) => object(fields, json!(false), definitions).into(),
        Form::Either(forms) => {
            let choices = forms.into_iter().map(|form| convert(form, definitions));
            json!({"anyOf": choices.collect::<Vec<_>>()})
        }
        Form::Named(name, form) => define(name, definitions, |definitions| {
            convert(form(), definitions)
        }),
    }
}

fn define(
    name: &str,
    definitions: &mut Map<String, Value>,
    make: impl FnOnce(&mut Map<String, Value>) -> Value,
) -> Value {
    if !definitions.contains_key(name) {
        // The entry goes in first, so that a form which contains itself ends.
        definitions.insert(name.into(), Value::Null);
        definitions[name] = make(definitions);
    }
    reference(name)
}

/// Draft 7 ignores whatever stands beside a `$ref`, such as a field's description.
fn reference(name: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{name}")}]})
}

fn object(
    fields: Vec<Field>,
    others: Value,
    definitions: &mut Map<String, Value>,
) -> Map<String, Value> {
    let required = fields.iter().filter(|field| field.required);
    let required = Vec::from_iter(required.map(|field| field.key));
    let mut properties = Map::new();
    for field in fields {
        let mut property = convert(field.form, definitions);
        property["description"] = field.help.into();
        properties.insert(field.key.into(), property);
    }
    let mut object = Map::from_iter([
        ("type".into(), json!("object")),
        ("properties".into(), properties.into()),
    ]);
    if !required.is_empty() {
        object.insert("required".into(), required.into());
    }
    object.insert("additionalProperties".into(), others);
    object
}
