//! An instance to one self-contained CUDA C++ file.
//!
//! Each step's actions become statements of `main`, so the program makes the very calls that a run
//! makes. `setup` writes `main` through `step`, `actions` and `arguments`, which keep their state in
//! a [`Writer`]. `library` adds the helpers that `main` names, from `templates/export`.

mod actions;
mod arguments;
mod bindings;
mod contents;
mod contexts;
mod draft;
mod expectation;
mod expression;
mod identifiers;
mod images;
mod kernel;
mod library;
mod pages;
mod pattern;
mod processes;
mod quotes;
mod setup;
mod step;
mod text;
mod values;
mod variables;
mod writer;

use std::collections::HashSet;

use writer::Writer;

use crate::calls::LoweredInstance;
use crate::plan::Instance;

/// The program's text. `notes` are sentences for its heading, such as the model's warning of a
/// race.
pub fn program(id: &str, instance: &Instance, notes: &[String]) -> String {
    let lowered = LoweredInstance::new(instance);
    // A first pass without the spec's names shows which words the code needs, so that no name
    // hides one.
    let nameless = setup::main(&mut Writer::new(instance, &lowered, None));
    let needed: HashSet<String> = nameless
        .iter()
        .flat_map(|line| text::words(line))
        .map(String::from)
        .collect();
    let mut writer = Writer::new(instance, &lowered, Some(&needed));
    let main = text::lay_out(setup::main(&mut writer));

    let mut heading = vec![text::comment(id)];
    for note in notes {
        heading.push("//".into());
        heading.extend(note.lines().map(text::comment));
    }
    library::render(&writer, heading, needed.clone(), main)
        .expect("the templates are built in, and tested")
}
