//! The rules that the cases in `specs/` keep.

use crate::testing::shipped_suite;

#[test]
fn each_case_states_its_rule_and_cites_it() {
    for spec in shipped_suite().specs() {
        for case in &spec.cases {
            let is_cited =
                case.source.is_some() || case.tags.iter().any(|tag| &**tag == "observed");
            assert!(
                case.about.is_some() && is_cited,
                "{}::{}",
                spec.source.stem,
                case.name
            );
        }
    }
}
