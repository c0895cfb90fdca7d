package checkout;

import java.util.List;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;

/** Its breaker is named PricesofLong, and has no fallback. Only a JSON list can be decoded. */
@FeignClient(name = "prices", url = "${checkout.prices-url}")
interface Prices {
    record Price(String currency, Long cents) {}

    @GetMapping("/prices")
    List<Price> of(@RequestParam("item") Long item);
}
