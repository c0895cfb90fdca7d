package checkout;

import java.util.List;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Checkout {
    record Offer(Stock.Level stock, List<Prices.Price> prices) {}

    private final Stock stock;
    private final Prices prices;
    private final Payments payments;

    Checkout(Stock stock, Prices prices, Payments payments) {
        this.stock = stock;
        this.prices = prices;
        this.payments = payments;
    }

    @GetMapping("/offers/{item}")
    Offer offer(@PathVariable long item) {
        return new Offer(stock.of(item), prices.of(item));
    }

    @GetMapping("/prices")
    List<Prices.Price> prices(@RequestParam long item) {
        return prices.of(item);
    }

    @PostMapping(path = "/orders", consumes = "application/json")
    ResponseEntity<Map<String, String>> order(@RequestBody Payments.Order order) {
        if (order.item() == null || order.quantity() == null) {
            return ResponseEntity.badRequest().body(Map.of("error", "An order needs an item and a quantity"));
        }
        return payments.charge(order)
                ? ResponseEntity.status(201).body(Map.of("order", "paid"))
                : ResponseEntity.status(503).body(Map.of("error", "Pay later"));
    }
}
