# Breaker definitions that a real gateway resolves too. Each one tries a way of writing or inheriting.
shared-values: &strict
  failureRateThreshold: 25
  waitDurationInOpenState: PT1.5S
app:
  window: 7
  module: app
  kind: time_based

resilience4j:
  circuitbreaker:
    configs:
      default:
        sliding-window-size: 10
        minimum-number-of-calls: 5
        wait-duration-in-open-state: 10s
        slow-call-duration-threshold: 5s
        ignore-exceptions: [java.lang.IllegalStateException]
      shared:
        failure-rate-threshold: 30
      onDefault:
        base-config: default
        slow-call-rate-threshold: 70
      onShared:
        base-config: shared
        permitted-number-of-calls-in-half-open-state: 4
      narrow:
        base-config: default
        record-exceptions:
          - java.io.IOException
          - java.util.concurrent.TimeoutException
      backingOff:
        wait-duration-in-open-state: 1001ms
        enable-exponential-backoff: true
      sameName:
        sliding-window-size: 33
      sameNameWithBase:
        base-config: onDefault
        sliding-window-size: 34
      lazyWithBase:
        base-config: onDefault
        failure-rate-threshold: 35
      lazyWithoutBase:
        failure-rate-threshold: 36
    instances:
      default:
        failure-rate-threshold: 11
      kebab: {sliding-window-size: 20, failure-rate-threshold: 33.3}
      camel: {slidingWindowSize: 21, slowCallRateThreshold: 45, maxWaitDurationInHalfOpenState: 2m}
      snake: {sliding_window_size: 22, SLIDING_WINDOW_TYPE: time-based}
      dotted.sliding-window-size: 23
      "[with.dots]": {sliding-window-size: 24}
      with_underscore: {sliding-window-size: 25}
      twoSpellings: {sliding-window-size: 26}
      two-spellings: {failure-rate-threshold: 27}
      merged:
        <<: *strict
        failureRateThreshold: 28
      aliased: *strict
      yaml11: {sliding-window-size: 010, minimum-number-of-calls: 1_000, automatic-transition-from-open-to-half-open-enabled: on}
      truncated: {sliding-window-size: 12.9, minimum-number-of-calls: "0x10"}
      bare: {wait-duration-in-open-state: 10, slow-call-duration-threshold: "1500"}
      units: {wait-duration-in-open-state: 1H, slow-call-duration-threshold: 3000000us, max-wait-duration-in-half-open-state: 1d}
      iso: {wait-duration-in-open-state: PT1M30S, slow-call-duration-threshold: pt0.25s}
      placeholders:
        sliding-window-size: ${app.window}
        sliding-window-type: ${${app.module}.kind}
        minimum-number-of-calls: ${NOT_SET_ANYWHERE:${app.window}}
        failure-rate-threshold: ${DIFFERENTIAL_RATE:99}
        wait-duration-in-open-state: ${not.set:4}s
      emptyValue: {sliding-window-size: , failure-rate-threshold: 29}
      misspelt: {sliding-windows-size: 3, failure-rate-threshold: 31}
      minimumAboveWindow: {sliding-window-size: 4, minimum-number-of-calls: 50}
      fromShared: {base-config: shared}
      fromOnDefault: {base-config: onDefault}
      fromOnShared: {base-config: onShared, sliding-window-size: 8}
      sameName: {failure-rate-threshold: 37}
      sameNameWithBase: {failure-rate-threshold: 38}
      fromNarrow: {base-config: narrow}
      listReplaced: {base-config: narrow, record-exceptions: "org.springframework.web.server.ResponseStatusException, java.net.SocketException"}
      listEmptied: {base-config: narrow, record-exceptions: []}
      superclass: {record-exceptions: java.lang.RuntimeException, ignore-exceptions: org.springframework.web.ErrorResponseException}
      nestedClass:
        record-exceptions:
          - org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory$CircuitBreakerStatusCodeException
          - org.springframework.cloud.gateway.support.TimeoutException
      nestedClassWithDot:
        record-exceptions: org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory.CircuitBreakerStatusCodeException
      springWeb: {record-exceptions: [org.springframework.web.client.RestClientException, java.net.ConnectException]}
      serverError: {record-exceptions: [org.springframework.web.client.HttpServerErrorException]}
      nestedRuntime: {ignore-exceptions: [org.springframework.core.NestedRuntimeException]}
      ignoresAll: {ignore-exceptions: java.lang.Exception, record-exceptions: java.io.IOException}
      inheritsBackoff: {base-config: backingOff}
      losesBackoff: {base-config: backingOff, wait-duration-in-open-state: 3s}
      backoffWithoutWait: {enable-exponential-backoff: true, exponential-backoff-multiplier: 3}
      capped: {wait-duration-in-open-state: 2s, enable-exponential-backoff: true, exponential-backoff-multiplier: 3, exponential-max-wait-duration-in-open-state: 10s}
      capWithoutMultiplier: {wait-duration-in-open-state: 2s, enable-exponential-backoff: true, exponential-max-wait-duration-in-open-state: 3s}
      randomized: {wait-duration-in-open-state: 10s, enable-randomized-wait: true, randomized-wait-factor: 0.1}
      byProfile: {sliding-window-size: 40, record-exceptions: [java.io.IOException, java.lang.RuntimeException]}
      byEnvironment: {sliding-window-size: 41}
    backends:
      oldAlias: {sliding-window-size: 42}
  timelimiter:
    configs:
      default: {timeout-duration: 3s}
      patient: {timeout-duration: 20s, cancel-running-future: false}
      noDuration: {cancel-running-future: false}
      lazyWithBase: {timeout-duration: 21s}
      sameName: {timeout-duration: 22s}
    instances:
      kebab: {timeout-duration: 1500}
      camel: {baseConfig: patient}
      snake: {base-config: noDuration}
      sameName: {cancel-running-future: false}
      onlyTimeLimiter: {timeoutDuration: PT7S}
  bulkhead:
    configs:
      roomy: {max-concurrent-calls: 500}
      lazyWithBase: {max-concurrent-calls: 9}
    instances:
      kebab: {max-concurrent-calls: 3, max-wait-duration: 20ms}
      camel: {base-config: roomy}

eureka.client.enabled: false
management.endpoints.web.exposure.include: gateway
management.endpoint.gateway.access: read-only
spring.cloud.circuitbreaker.resilience4j.disable-time-limiter-map.iso: true
spring.profiles.group.live: eu

# No request is ever sent to these routes.
spring.cloud.gateway.server.webflux:
  default-filters:
    - PreserveHostHeader
    - Retry=2,BAD_GATEWAY,POST
  routes:
    - id: long
      uri: no://op
      predicates: Path=/long
      filters:
        - StripPrefix=1
        - name: CircuitBreaker
          args: {fallback-uri: "forward:/fallback/ai"}
        - SetStatus=200
    - id: shortcut
      order: -1
      uri: no://op
      predicates: [Path=/shortcut]
      filters:
        - CircuitBreaker=name=oops,fallbackUri=forward:/fallback/ai
    - id: disabled
      enabled: false
      uri: no://op
      predicates: [Path=/disabled]
---
spring.config.activate.on-profile: live & eu
resilience4j.circuitbreaker.instances.byProfile:
  failureRateThreshold: 39
  recordExceptions: [java.util.concurrent.TimeoutException]
---
spring.config.activate.on-profile: "!live"
resilience4j.circuitbreaker.instances.byProfile.sliding-window-size: 1
