# Mixes of filters, predicates and settings for the reference gateway, on which generated
# scenarios are checked against the real thing.
spring.cloud.gateway.server.webflux.routes:
  - id: predicates
    uri: lb://api-server
    predicates:
      - Path=/mix/{id:[0-9]{3}}/*.json
      - Host={tenant}.mix.test
      - Header=X-Kind,v\d
      - Query=colour,gree.
      - Cookie=flavour,ch.p
      - Method=PUT
    filters:
      - CircuitBreaker=growingWait
  - id: inner-fallback
    uri: lb://api-server
    predicates: [Path=/mix/inner-fallback/**]
    filters:
      - {name: CircuitBreaker, args: {name: patient, statusCodes: 503}}
      - {name: CircuitBreaker, args: {name: shortTimer, fallbackUri: "forward:/fallback/tmp", statusCodes: 429}}
  - id: outer-limit
    uri: lb://api-server
    predicates: [Path=/mix/outer-limit/**]
    filters:
      - {name: CircuitBreaker, args: {name: hasty, fallbackUri: "forward:/fallback/tmp"}}
      - {name: CircuitBreaker, args: {name: randomWait, statusCodes: 500}}
  - id: retry-outside
    uri: lb://api-server
    predicates: [Path=/mix/retry-outside/**, Method=GET]
    filters:
      - Retry=2
      - {name: CircuitBreaker, args: {name: timeWindow, statusCodes: 502}}
    metadata: {response-timeout: 800}
  - id: retry-inside
    uri: lb://api-server
    predicates: [Path=/mix/retry-inside/**]
    filters:
      - {name: CircuitBreaker, args: {name: resuming, resumeWithoutError: true, statusCodes: 500}}
      - {name: Retry, args: {retries: 1, methods: "GET,POST", backoff: {firstBackoff: 50ms}}}

resilience4j:
  circuitbreaker:
    configs.default:
      sliding-window-size: 4
      minimum-number-of-calls: 3
      wait-duration-in-open-state: 2s
      permitted-number-of-calls-in-half-open-state: 2
    instances:
      growingWait: {wait-duration-in-open-state: 2s, enable-exponential-backoff: true, exponential-backoff-multiplier: 2}
      patient: {sliding-window-size: 20, minimum-number-of-calls: 20}
      shortTimer: {wait-duration-in-open-state: 200ms, automatic-transition-from-open-to-half-open-enabled: true}
      hasty: {sliding-window-size: 8, minimum-number-of-calls: 8}
      randomWait: {wait-duration-in-open-state: 3s, enable-randomized-wait: true, randomized-wait-factor: 0.3}
      timeWindow: {sliding-window-type: TIME_BASED, sliding-window-size: 30, minimum-number-of-calls: 7}
      resuming: {slow-call-duration-threshold: 400ms, slow-call-rate-threshold: 75}
  timelimiter:
    configs.default.timeout-duration: 2s
    instances:
      shortTimer.timeout-duration: 1s
      hasty.timeout-duration: 1s
  bulkhead.instances.resuming.max-concurrent-calls: 5
