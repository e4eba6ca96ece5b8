//! `junit.xml`. The `junit-report` crate writes the test cases, a batch at a time, since it holds
//! all that it writes in memory. This module joins the batches under their suite, and adds what
//! the crate has no field for: totals on the root, counts of skips, properties and lines.

use std::io::{self, Write};

use junit_report::{Duration, OffsetDateTime, Report, TestCase, TestResult, TestSuite};
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, Event};
use quick_xml::{Reader, Writer};

use super::overview::{Counts, Overview};
use super::platform;
use super::record::{caveats, describe_control, explanation, failure_rate, rule};
use crate::results::text::{one_line, printable};
use crate::results::{Id, Record, Results, Status};
use crate::spec::units::{format_size, format_version};
use crate::spec::words::Keyword;

/// How many test cases the crate is given at once.
const BATCH: usize = 256;

/// `records` are the run's records in report order.
pub fn write(
    sink: &mut impl Write,
    overview: &Overview,
    records: &[(Id, &Record)],
) -> io::Result<()> {
    let results = overview.results;
    let name = format!("cuspec, {}", platform::backend(results));
    let root = counted_tag("testsuites", &name, overview.counts, results.seconds);
    let properties = properties(overview)?;
    let xml = &mut Writer::new(sink);
    write_line(xml, Event::Decl(BytesDecl::new("1.0", Some("utf-8"), None)))?;
    write_line(xml, Event::Start(root))?;
    for file in records.chunk_by(|(a, _), (b, _)| a.stem == b.stem) {
        write_suite(xml, results, &properties, file)?;
    }
    write_line(xml, Event::End(BytesEnd::new("testsuites")))
}

/// With a test case on each line, `grep` and `diff` work on the file.
fn write_line(xml: &mut Writer<impl Write>, event: Event) -> io::Result<()> {
    xml.write_event(event)?;
    xml.get_mut().write_all(b"\n")
}

/// Writes the records of one spec file.
fn write_suite(
    xml: &mut Writer<impl Write>,
    results: &Results,
    properties: &[u8],
    file: &[(Id, &Record)],
) -> io::Result<()> {
    let dotted_path = one_line(file[0].0.stem).replace('/', ".");
    let name = format!("{}.{dotted_path}", results.platform.backend);
    let cases = file.chunk_by(|(a, _), (b, _)| a.case() == b.case());
    for (number, batch) in cases.flat_map(|case| case.chunks(BATCH)).enumerate() {
        let draft = draft(results, &name, batch)?;
        let mut reader = Reader::from_reader(&draft[..]);
        let written = read_to_suite(&mut reader)?;
        if number == 0 {
            let counts = Counts::of(results, file.iter().map(|&(_, record)| record));
            let seconds = file.iter().map(|(_, record)| record.seconds).sum();
            let timestamp = written.try_get_attribute("timestamp");
            let mut tag = counted_tag("testsuite", &name, counts, seconds);
            tag.push_attribute(("skipped", counts.skipped.to_string().as_str()));
            tag.extend_attributes(timestamp.map_err(io::Error::other)?);
            write_line(xml, Event::Start(tag))?;
            xml.get_mut().write_all(properties)?;
        }
        copy_test_cases(&mut reader, xml, batch)?;
    }
    write_line(xml, Event::End(BytesEnd::new("testsuite")))
}

/// The document that the crate writes for a suite of these records, which are of one case.
fn draft(results: &Results, name: &str, batch: &[(Id, &Record)]) -> io::Result<Vec<u8>> {
    let started = i64::try_from(results.started)
        .ok()
        .and_then(|at| OffsetDateTime::from_unix_timestamp(at).ok());
    let mut suite = TestSuite::new(name);
    suite.set_timestamp(started.unwrap_or(OffsetDateTime::UNIX_EPOCH));
    let rule = rule(results.case_of(batch[0].1));
    let rule = Vec::from_iter(rule.map(|(label, text)| cdata(&format!("{label}: {text}"))));
    for &(id, record) in batch {
        suite.add_testcase(test_case(results, name, id, record, &rule));
    }
    let mut report = Report::new();
    report.add_testsuite(suite);
    let mut draft = vec![];
    report.write_xml(&mut draft).map_err(io::Error::other)?;
    Ok(draft)
}

/// Skips the start of what the crate wrote, and returns its `testsuite` tag.
fn read_to_suite<'a>(reader: &mut Reader<&'a [u8]>) -> io::Result<BytesStart<'a>> {
    loop {
        match reader.read_event().map_err(io::Error::other)? {
            Event::Start(tag) if tag.name().0 == b"testsuite" => return Ok(tag),
            Event::Eof => return Err(io::ErrorKind::UnexpectedEof.into()),
            _ => {}
        }
    }
}

/// Copies the test case that the crate wrote for each record, and adds its line.
fn copy_test_cases(
    reader: &mut Reader<&[u8]>,
    xml: &mut Writer<impl Write>,
    batch: &[(Id, &Record)],
) -> io::Result<()> {
    for (_, record) in batch {
        let mut event = reader.read_event().map_err(io::Error::other)?;
        if let Event::Start(tag) | Event::Empty(tag) = &mut event {
            tag.push_attribute(("line", record.line.max(1).to_string().as_str()));
        }
        loop {
            match &event {
                Event::Empty(tag) if tag.name().0 == b"testcase" => break,
                Event::End(tag) if tag.name().0 == b"testcase" => break,
                Event::Eof => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ => xml.write_event(event)?,
            }
            event = reader.read_event().map_err(io::Error::other)?;
        }
        write_line(xml, event)?;
    }
    Ok(())
}

/// A start tag with the attributes that the root and a suite share.
fn counted_tag(
    element: &'static str,
    name: &str,
    counts: Counts,
    seconds: f64,
) -> BytesStart<'static> {
    let tests = counts.passed + counts.failures + counts.errors + counts.skipped;
    // The schema allows three decimals here.
    let time = format!("{:.3}", duration(seconds).as_seconds_f64());
    BytesStart::new(element).with_attributes([
        ("name", name),
        ("tests", &tests.to_string()),
        ("failures", &counts.failures.to_string()),
        ("errors", &counts.errors.to_string()),
        ("time", &time),
    ])
}

/// `rule` is the lines of the case's rule, ready for a CDATA section.
fn test_case(
    results: &Results,
    classname: &str,
    id: Id,
    record: &Record,
    rule: &[String],
) -> TestCase {
    let name = one_line(id.name);
    let time = duration(record.seconds);
    let verdict = record.verdict.word();
    let message = one_line(&record.message);
    let status = results.status(record);
    let mut case = match status {
        Status::Passed => TestCase::success(&name, time),
        Status::Failure => TestCase::failure(&name, time, verdict, &message),
        Status::Error => TestCase::error(&name, time, verdict, &message),
        Status::Skipped => TestCase::skipped_with_cause(&name, verdict, &message),
    };
    // The crate's constructors take no body, and no time for a skip.
    case.time = time;
    if let TestResult::Failure { cause, .. }
    | TestResult::Error { cause, .. }
    | TestResult::SkippedWithCause { cause, .. } = &mut case.result
    {
        *cause = Some(cdata(&explanation(record, results.case_of(record), &[])));
    }
    case.set_classname(classname);
    case.set_filepath(&one_line(&record.file));
    let notes = (record.controls.iter().map(describe_control))
        .chain(record.repeats.map(failure_rate))
        .chain(caveats(record, status));
    let mut output = Vec::from_iter(notes.map(|note| cdata(&note)));
    // Any other test case has its rule in the body of its result.
    if status == Status::Passed {
        output.extend_from_slice(rule);
    }
    case.system_out = (!output.is_empty()).then(|| output.join("\n"));
    if !record.output.is_empty() {
        case.set_system_err(&cdata(&record.output));
    }
    case
}

/// The `properties` element, as XML. The schema allows none on the root, so each suite has a copy.
fn properties(overview: &Overview) -> io::Result<Vec<u8>> {
    let results = overview.results;
    let platform = &results.platform;
    let settings = &results.settings;
    let runtimes = Vec::from_iter(platform.runtimes.values().copied().map(format_version));
    let options = Some(platform::options(settings)).filter(|options| !options.is_empty());
    let seed = |seed: Option<u64>| seed.map(|seed| seed.to_string());
    let driver_version = format_version(platform.driver_version);
    let fixed = [
        ("cuspec", Some(results.cuspec.clone())),
        ("backend", Some(platform.backend.to_string())),
        ("device", Some(platform.device.clone())),
        ("driver_version", Some(driver_version)),
        ("driver_release", platform.driver_release.clone()),
        ("runtimes", Some(runtimes.join(", "))),
        ("page_size", Some(format_size(platform.page_size))),
        ("shuffle_seed", seed(settings.shuffle)),
        ("perturb_seed", seed(settings.perturb)),
        ("options", options),
    ];
    let warnings = overview.warnings().into_iter();
    let all = fixed
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)))
        .chain(platform::tested(results))
        .chain(warnings.map(|warning| ("warning".into(), warning)));
    let mut writer = Writer::new(vec![]);
    writer.write_event(Event::Start(BytesStart::new("properties")))?;
    for (name, value) in all {
        let attributes = [("name", name.as_str()), ("value", &one_line(&value))];
        let property = writer.create_element("property");
        property.with_attributes(attributes).write_empty()?;
    }
    writer.write_event(Event::End(BytesEnd::new("properties")))?;
    writer.get_mut().push(b'\n');
    Ok(writer.into_inner())
}

/// To the microsecond. A time that is negative or not a number becomes zero.
fn duration(seconds: f64) -> Duration {
    Duration::microseconds(((seconds * 1e6).round() as i64).max(0))
}

/// The crate puts text in a CDATA section as it is, so a `]]>` is split over two sections.
fn cdata(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}
