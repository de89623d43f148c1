package operator

import (
	"math"
	"net"
	"strconv"
	"strings"

	"example.com/ame/internal/syntax/field"
)

const (
	kafkaServers   = customProperties + "/bootstrap_servers"
	kafkaProtocol  = customProperties + "/security_protocol"
	kafkaMechanism = customProperties + "/sasl_mechanism"
	kafkaUser      = customProperties + "/access_id"
	kafkaPassword  = customProperties + "/access_key"
)

var kafka = queue(&Operator{
	ID: "kafka", Title: "Apache Kafka", Summary: "Reads a topic into batch files, and commits its offsets once a file has landed.",
	Rules:       kafkaRules,
	Destination: []string{kafkaServers, kafkaProtocol, kafkaMechanism},
}, math.MaxInt32, math.MaxInt32, field.List{
	{Name: "bootstrap_servers", Kind: field.Text, Use: field.Required, Tidy: tidyBrokers, Help: "One or more brokers, as host:port with commas between."},
	{Name: "topic_name", Kind: field.Text, Use: field.Required, Tidy: tidyTopic, Help: "The topic to read."},
	{Name: "consumer_group", Kind: field.Text, Use: field.Required, Help: "The group whose offsets say what has been read. No other consumer may use it."},
	{Name: "auto_offset_reset", Kind: field.Keyword, Choices: []string{"earliest", "none"}, Default: "earliest",
		Help: "Where a group with no offset starts: earliest reads all that is kept, and none fails the run."},
	{Name: "security_protocol", Kind: field.Keyword, Use: field.Required, Choices: []string{"SASL_SSL", "SSL", "SASL_PLAINTEXT", "PLAINTEXT"},
		Help: "Use SASL_SSL, SSL, SASL_PLAINTEXT or PLAINTEXT, as the brokers' listener does."},
	{Name: "sasl_mechanism", Kind: field.Keyword, Choices: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI"},
		Help: "How the agent signs in. For OAUTHBEARER and GSSAPI it uses its own settings."},
	secret("access_id", "The user, or the API key."),
	secret("access_key", "That user's password, or the API secret."),
})

var usesSASL = is(kafkaProtocol, "SASL_SSL", "SASL_PLAINTEXT")

var kafkaRules = []Rule{
	needs("with SASL", usesSASL, kafkaMechanism),
	needs("with PLAIN or SCRAM", func(v Values) bool {
		return usesSASL(v) && is(kafkaMechanism, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")(v)
	}, kafkaUser, kafkaPassword),
	refuses(kafkaProtocol, func(v Values) bool {
		return is(kafkaProtocol, "SSL", "PLAINTEXT")(v) && (v.Has(kafkaMechanism) || v.Has(kafkaPassword))
	}, "With this protocol nobody signs in, so the mechanism and the password would not be used. Use SASL_SSL, or remove them."),
	warns(kafkaProtocol, is(kafkaProtocol, "SASL_PLAINTEXT", "PLAINTEXT"),
		"Without SSL, credentials and messages travel in the clear. Use SASL_SSL if the brokers have it."),
	refusesAutoCommit("enable.auto.commit"),
	refusesAutoCommit("enable_auto_commit"),
}

func refusesAutoCommit(name string) Rule {
	path := customProperties + "/" + name
	return refuses(path, func(v Values) bool { return strings.EqualFold(v.Get(path), "true") },
		"Messages would count as read before their file has landed, and a crash would lose them. Remove this.")
}

func tidyBrokers(text string) (stored, fix string) {
	brokers := strings.Fields(strings.ReplaceAll(text, ",", " "))
	for _, broker := range brokers {
		host, port, err := net.SplitHostPort(broker)
		number, _ := strconv.ParseUint(port, 10, 16) // what is no port is 0 or too high
		_, hostFix := hostBeside("")(host)
		if err != nil || hostFix != "" || number == 0 || strconv.FormatUint(number, 10) != port {
			return "", "must be host:port, or several with commas between, such as broker-1.example.test:9092. Leave out any scheme or user."
		}
	}
	return strings.Join(brokers, ","), ""
}

var tidyTopicText = matching(`^[\w.-]{1,249}$`, "must be one topic: up to 249 letters, digits, . _ and -.")

func tidyTopic(text string) (stored, fix string) {
	if text == "." || text == ".." {
		return "", "cannot be one or two dots alone."
	}
	return tidyTopicText(text)
}
