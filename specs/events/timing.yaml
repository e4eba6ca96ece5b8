# yaml-language-server: $schema=../cuspec.schema.json
source: CUDA Runtime API, cudaEventElapsedTime
x-setup: &setup
  - stream: {name: s, blocking: false}
  - event: start
  - event: stop
# A little under the delay, since the two clocks need not tick together.
x-at-least-the-delay: &at-least-the-delay
  expect: {elapsed: [start, stop], is: {at_least: 900us}}
cases:
  - name: elapsed-covers-the-work-between
    about: The time between two events is at least that of the kernel between their records.
    steps:
      - *setup
      - record: {event: start, stream: s}
      - {delay: {stream: s, for: 1ms}, id: work}
      - record: {event: stop, stream: s}
      - sync: stop
      - *at-least-the-delay
    controls:
      - {name: nothing-between, drop: [work]}

  - name: elapsed-spans-streams
    about: Timestamps from different streams share one clock, so a wait shows in the time between them.
    steps:
      - *setup
      - stream: {name: other, blocking: false}
      - event: {name: finished, timing: false}
      - record: {event: start, stream: s}
      - delay: {stream: s, for: 1ms}
      - record: {event: finished, stream: s}
      - {wait: {event: finished, stream: other}, id: fence}
      - record: {event: stop, stream: other}
      - sync: device
      - *at-least-the-delay
    controls:
      - {name: no-wait, drop: [fence]}

  - name: timestamps-follow-stream-order
    about: Events recorded one after another on a stream have timestamps in that order.
    vars: {last: s}
    steps:
      - *setup
      - stream: {name: other, blocking: false}
      - event: middle
      - record: {event: start, stream: s}
      - delay: {stream: s, for: 1ms}
      - record: {event: middle, stream: s}
      - record: {event: stop, stream: "{{ last }}"}
      - sync: device
      - expect: {order: [start, middle, stop]}
    controls:
      - {name: two-streams, set: {last: other}}

  - name: new-record-takes-a-new-timestamp
    about: An event that is recorded again reports the time of its latest record.
    steps:
      - *setup
      - record: {event: start, stream: s}
      - record: {event: stop, stream: s}
      - delay: {stream: s, for: 1ms}
      - {record: {event: stop, stream: s}, id: again}
      - sync: s
      - *at-least-the-delay
    controls:
      - {name: first-record-only, drop: [again]}

  - name: unrecorded-event-has-no-time
    about: Elapsed time is refused if either event has never been recorded.
    steps:
      - *setup
      - {expect: {elapsed: [start, stop]}, error: invalid_handle}
      - record: {event: start, stream: s}
      - {expect: {elapsed: [start, stop]}, error: invalid_handle}
      - {expect: {elapsed: [stop, start]}, error: invalid_handle}

  - name: unfinished-event-is-not-ready
    about: Elapsed time does not wait for a pending event. It says so, and works once the event is done.
    steps:
      - *setup
      - record: {event: start, stream: s}
      - hold: s
      - record: {event: stop, stream: s}
      - {expect: {elapsed: [start, stop]}, error: not_ready}
      - {expect: {elapsed: [stop, start]}, error: not_ready}
      - release: s
      - sync: stop
      - expect: {order: [start, stop]}

  - name: old-timestamp-is-not-served
    about: While an event's new record is pending, elapsed time is not answered from its old one.
    steps:
      - *setup
      - record: {event: start, stream: s}
      - record: {event: stop, stream: s}
      - sync: stop
      - expect: {order: [start, stop]}
      - hold: s
      - {record: {event: stop, stream: s}, id: again}
      - {expect: {elapsed: [start, stop]}, error: not_ready}
      - release: s
    controls:
      - {name: first-record-only, drop: [again]}
