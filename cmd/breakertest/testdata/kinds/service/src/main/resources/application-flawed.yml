resilience4j.circuitbreaker.instances:
  selfCalled: &small
    sliding-window-size: 3
    minimum-number-of-calls: 3
  patient: *small
  outer: *small
