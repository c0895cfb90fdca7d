package checkout;

import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import org.springframework.context.annotation.Profile;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** An endpoint for each thing that check finds in code. */
@RestController
@Profile("flawed")
class Flaws {
    private final RestClient http =
            RestClient.builder().requestFactory(new SimpleClientHttpRequestFactory()).baseUrl("http://stock.test:8383").build();
    private final Stock stock;

    Flaws(Stock stock) {
        this.stock = stock;
    }

    /** A call within the bean passes no aspect. */
    @GetMapping("/flawed/self")
    public String self() {
        return shelves();
    }

    @CircuitBreaker(name = "selfCalled")
    public String shelves() {
        return http.get().uri("/shelves").retrieve().body(String.class);
    }

    /** The client has no timeout. */
    @GetMapping("/flawed/patient")
    @CircuitBreaker(name = "patient")
    public String patient() {
        return http.get().uri("/aisles").retrieve().body(String.class);
    }

    /** Stock has a fallback of its own. */
    @GetMapping("/flawed/stacked")
    @CircuitBreaker(name = "outer")
    public Stock.Level stacked() {
        return stock.of(1);
    }
}
