greeting: Hello
port: 8080
