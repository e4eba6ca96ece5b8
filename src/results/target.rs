//! What a run tested. Results say something about each other only as far as their targets agree.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

use super::run::{Platform, Results};
use super::secrets::{compared_command, short_hash};
use super::text::one_line;
use crate::spec::words::Backend;

/// All that stands between cuspec and the machine's own CUDA, each by a name such as `the wrapper`.
pub type Layers = BTreeMap<String, String>;

const WRAPPER: &str = "the wrapper";
const HIDDEN_VALUES: &str = "the wrapper's hidden values";

/// The device and the driver's release are no part of it, since a fleet may mix them.
pub struct Target {
    backend: Backend,
    is_watched: bool,
    poses: String,
    layers: Layers,
}

impl Target {
    pub fn of(results: &Results) -> Self {
        let Results {
            platform, settings, ..
        } = results;
        Self {
            backend: platform.backend,
            is_watched: results.watched.is_some(),
            poses: settings.pose.join(" "),
            // Earlier releases stored no layers, but did store what they are made from.
            layers: match settings.layers.is_empty() {
                true => layers(platform, settings.wrap.as_deref(), &[]),
                false => settings.layers.clone(),
            },
        }
    }

    pub(super) fn into_layers(self) -> Layers {
        self.layers
    }

    /// The first difference in words, such as ``the wrapper (`env A=1` and none)``.
    pub fn difference(&self, other: &Self) -> Option<String> {
        self.first_difference(other, |_, ours, theirs| ours == theirs)
    }

    /// As [`Self::difference`], but `later` may have more layers, since a failure without one is no
    /// fault of it. A variable's hidden value may change too, as a token does.
    pub fn lost_in(&self, later: &Self) -> Option<String> {
        self.first_difference(later, |name, ours, theirs| match name {
            WRAPPER => ours.is_empty() || format!(" {theirs} ").contains(&format!(" {ours} ")),
            _ => ours.is_empty() || ours == theirs || name == HIDDEN_VALUES,
        })
    }

    fn first_difference(
        &self,
        other: &Self,
        agree: impl Fn(&str, &str, &str) -> bool,
    ) -> Option<String> {
        if self.backend != other.backend {
            let backends = format!("{} and {}", self.backend, other.backend);
            return Some(format!("the backend ({backends})"));
        }
        if self.is_watched != other.is_watched {
            return Some("what ran: one watched a program, and one ran specs".into());
        }
        if self.poses != other.poses {
            return Some(contrast("--pose", &self.poses, &other.poses));
        }
        let mut names = self.layers.keys().chain(other.layers.keys());
        names.find_map(|name| {
            let [ours, theirs] = [self, other].map(|it| it.layers.get(name).map_or("", |it| it));
            (!agree(name, ours, theirs)).then(|| contrast(name, ours, theirs))
        })
    }
}

impl Results {
    pub fn has_target_of(&self, other: &Self) -> bool {
        Target::of(self).difference(&Target::of(other)).is_none()
    }
}

/// Such as ``--pose (`os=windows` and none)``.
pub fn contrast(what: &str, first: &str, second: &str) -> String {
    let [first, second] = [first, second].map(|text| match text {
        "" => "none".into(),
        text => format!("`{}`", one_line(text)),
    });
    format!("{what} ({first} and {second})")
}

/// `wrapper` is as it was typed, and `runtimes` are the files of `--cudart`. Paths in the working
/// directory become relative, so that two checkouts of a project have the same layers.
pub fn layers(platform: &Platform, wrapper: Option<&str>, runtimes: &[&Path]) -> Layers {
    let here = std::env::current_dir().unwrap_or_default();
    let here = format!("{}{MAIN_SEPARATOR}", here.display());
    let relative = |text: &str| match here.len() > 1 + MAIN_SEPARATOR.len_utf8() {
        true => text.replace(&here, "./").replace("././", "./"),
        false => text.into(),
    };
    let typed = relative(wrapper.unwrap_or_default());
    let compared = compared_command(&typed);
    let digest = (compared != typed).then(|| format!("hash {}", short_hash(&typed)));
    let runtimes = Vec::from_iter(runtimes.iter().map(|file| file.to_string_lossy()));
    let preloaded = platform.environment.get("LD_PRELOAD");
    let layers = [
        (WRAPPER, Some(compared)),
        (HIDDEN_VALUES, digest),
        ("LD_PRELOAD", preloaded.map(|files| relative(files))),
        ("the driver", other_driver(platform).map(relative)),
        ("--cudart", Some(relative(&runtimes.join(" ")))),
    ];
    let present = |(name, value): (&str, Option<String>)| {
        Some((name.into(), value.filter(|value| !value.is_empty())?))
    };
    layers.into_iter().filter_map(present).collect()
}

/// The driver's file, unless it is NVIDIA's. That is named after its release, or else, as on a
/// Jetson and under Windows, lies among the system's libraries.
fn other_driver(platform: &Platform) -> Option<&str> {
    let file = platform.libraries.get("driver")?;
    let is_systems = file.starts_with("/usr/lib") || file.to_lowercase().contains(r"\system32\");
    (platform.driver_release.is_none() && !is_systems).then_some(file)
}
