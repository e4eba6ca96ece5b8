//! Checks of what a query's calls gave.

use super::text::{self, size};
use super::writer::Writer;
use super::{arguments, contents, pages, pattern, values};
use crate::calls::{Meaning, Reading, Relation, Slot, Test};
use crate::plan::{Answer, Location, Unit, Want};

pub fn write(w: &mut Writer, reading: &Reading, want: Option<&Want>) {
    if let Reading::Contents {
        region,
        ref equals,
        element,
        tolerance,
    } = *reading
    {
        return contents::expect(w, region, equals, element, tolerance);
    }
    let Some(want) = want.filter(|_| w.draft.may_succeed()) else {
        return;
    };
    match (reading, want) {
        (&Reading::Number(slot), _) => {
            let actual = arguments::of_slot(w, slot, "size_t");
            expect_number(w, &actual, want);
        }
        (&Reading::Milliseconds(slot), _) => {
            let milliseconds = arguments::of_slot(w, slot, "float");
            expect_number(w, &format!("std::round({milliseconds} * 1e6)"), want);
        }
        (Reading::AddressSpaceGrowth, _) => {
            expect_number(w, "address_space() - address_space_at_start", want)
        }
        (
            Reading::Flags(slot, all),
            Want::HasFlags(wanted) | Want::Exactly(Answer::Flags(wanted)),
        ) => {
            for &(bit, flag) in all {
                let relation = match want {
                    _ if wanted.contains(&flag) => Relation::HasBits,
                    Want::Exactly(_) => Relation::LacksBits,
                    _ => continue,
                };
                expect_test(w, &Test::new(*slot, relation, bit), true);
            }
        }
        (Reading::OneOf(choices), Want::Exactly(answer)) => expect_choice(w, choices, answer),
        (Reading::Addresses(regions), &Want::AlignedTo(alignment)) => {
            for &region in regions {
                let address = arguments::address(w, region);
                compare(
                    w,
                    &format!("size_t({address}) % ({})", size(alignment)),
                    "==",
                    "0",
                );
            }
        }
        (Reading::Addresses(regions), Want::DistinctPages { .. }) => {
            let ranges = pages::ranges_of(w, regions);
            compare(w, &format!("shared_pages({ranges})"), "==", "0");
        }
        (Reading::Saved(check), _) => values::expect(w, check),
        (Reading::File, Want::Matches(regex)) => {
            let path = arguments::of_slot(w, Slot::File, "");
            w.draft.line(format!(
                "EXPECT_MATCH(read_file({path}), {});",
                text::string(&pattern::translate(regex))
            ));
        }
        _ => unreachable!("planning wants no such thing of this query"),
    }
}

fn compare(w: &mut Writer, actual: &str, relation: &str, wanted: &str) {
    w.draft
        .line(format!("EXPECT({actual}, {relation}, {wanted});"));
}

fn expect_number(w: &mut Writer, actual: &str, want: &Want) {
    let (least, most, unit) = match *want {
        Want::Between { least, most, unit } => (least, most, unit),
        Want::Exactly(Answer::Number(number)) => (number, number, Unit::Count),
        _ => unreachable!("planning compares a number only with numbers"),
    };
    let bounds = if least == most {
        vec![("==", least)]
    } else {
        vec![(">=", least), ("<=", most)]
    };
    for (relation, bound) in bounds {
        match u64::try_from(bound) {
            _ if [i128::MIN, i128::MAX].contains(&bound) => {}
            Ok(bytes) if unit == Unit::Bytes => compare(w, actual, relation, &size(bytes)),
            _ => compare(w, actual, relation, &text::integer(bound)),
        }
    }
}

/// The test that gives the wanted answer must hold, and none before it.
fn expect_choice(w: &mut Writer, choices: &[(Test, Meaning)], wanted: &Answer) {
    let gives_it = |(_, meaning): &(Test, Meaning)| match meaning {
        Meaning::Is(answer) => answer == wanted,
        Meaning::NumaNode(_) => matches!(wanted, Answer::Location(Some(Location::Numa(_)))),
    };
    let Some(index) = choices.iter().position(gives_it) else {
        return w
            .draft
            .line(r#"fail(__LINE__, "this version of CUDA cannot give the wanted answer");"#);
    };
    let (chosen, meaning) = &choices[index];
    for (test, _) in &choices[..index] {
        let is_implied = test.slot == chosen.slot
            && (chosen.relation == Relation::Equals || test.value == chosen.value);
        if !is_implied {
            expect_test(w, test, false);
        }
    }
    expect_test(w, chosen, true);
    if let (&Meaning::NumaNode(slot), &Answer::Location(Some(Location::Numa(node)))) =
        (meaning, wanted)
    {
        expect_test(w, &Test::new(slot, Relation::Equals, node), true);
    }
}

fn expect_test(w: &mut Writer, test: &Test, holds: bool) {
    let actual = arguments::of_slot(w, test.slot, "");
    let value = arguments::scalar(w, &test.value, None);
    let count = format!(
        "std::count({actual}, {actual} + {}, {value})",
        Slot::PROCESSORS
    );
    let bits = format!("{actual} & {value}");
    let (left, is_equal, right) = match test.relation {
        Relation::Equals => (&actual, true, value.as_str()),
        Relation::Differs => (&actual, false, value.as_str()),
        Relation::HasBits => (&bits, false, "0"),
        Relation::LacksBits => (&bits, true, "0"),
        Relation::Lists => (&count, false, "0"),
        Relation::Omits => (&count, true, "0"),
    };
    compare(w, left, if is_equal == holds { "==" } else { "!=" }, right);
}
