# A route for each thing that check finds on a gateway.
spring.cloud.gateway.server.webflux.routes:
  - id: get-only
    uri: http://books.test:8181
    predicates: [Path=/get-only/**]
    filters:
      - name: CircuitBreaker
        args: {name: getOnly, fallbackUri: "forward:/reading-room", statusCodes: 500}
  - id: get-only-too
    uri: http://books.test:8181
    predicates: [Path=/get-only-too/**]
    filters:
      - name: CircuitBreaker
        args: {name: getOnly, fallbackUri: "forward:/reading-room", statusCodes: 500}
  - id: nowhere
    uri: http://books.test:8181
    predicates: [Path=/nowhere/**]
    filters:
      - name: CircuitBreaker
        args: {name: nowhere, fallbackUri: "forward:/demolished", statusCodes: 500}
  - id: stacked
    uri: http://books.test:8181
    predicates: [Path=/stacked/**]
    filters:
      - CircuitBreaker=outer
      - name: CircuitBreaker
        args: {name: inner, fallbackUri: "forward:/closed", statusCodes: 500}
  - id: bare
    uri: http://books.test:8181
    predicates: [Path=/bare/**]
  - id: swallowed
    uri: http://books.test:8181
    predicates: [Path=/swallowed/**]
    filters:
      - name: CircuitBreaker
        args: {name: swallowed, statusCodes: 500}
