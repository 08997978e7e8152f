#include "adapters/spark/settings.h"

namespace tufa::spark {

std::vector<std::string> Settings::keys() {
  return concatenated(ClientTls::keys, {"catalog", "engine", "jdbc_timeout", "parallelism", "startup", "upload_limit"});
}

Settings::Settings(const SourceConfig& config) {
  constexpr uint16_t usual_port = 15002;
  constexpr int most_parallelism = 100'000;
  url = Url::parse(config.url, usual_port, "spark://user:token@host:port/schema");
  if (url.hosts.size() > 1) url.fail("names more than one host");
  if (!url.path.empty()) schema = url.path;
  const Option options = all_options(config.options, url.options, keys());
  tls = ClientTls::from(options, config.base_directory);
  if (tls.mode == ClientTls::Mode::required) options.find("tls")->fail(R"(must be "off" or "verify")");
  for (const Option& option : options.entries()) {
    if (option.name == "catalog") catalog = option.text();
    if (option.name == "engine") shape.is_engine = option.flag();
    if (option.name == "jdbc_timeout") jdbc_timeout = option.time();
    if (option.name == "parallelism") shape.parallelism = option.integer(1, most_parallelism);
    if (option.name == "startup") shape.startup = option.time();
    if (option.name == "upload_limit") shape.upload_limit = option.size();
  }
}

}  // namespace tufa::spark
