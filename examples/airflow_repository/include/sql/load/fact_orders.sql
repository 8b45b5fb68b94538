DELETE dw.Orders WHERE Day = '{{ ds }}';

INSERT dw.Orders (Id, CustomerId, Day, Amount)
SELECT Id, CustomerId, Day, Amount FROM stg.Orders;
