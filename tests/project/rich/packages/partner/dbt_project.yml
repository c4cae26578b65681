name: partner
version: "1.0.0"
config-version: 2
restrict-access: true
